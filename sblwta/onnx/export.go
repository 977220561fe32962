package onnx

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta/packed"
)

const (
	inputName  = "images"
	outputName = "logits"
)

// Export returns the bytes of an .onnx file that computes the network's logits, as its
// [packed.Predictor] does but for the rounding of float32 sums. The weights are not rounded.
func Export(n *packed.Network) ([]byte, error) {
	if n == nil {
		return nil, errors.New("onnx: the network is nil")
	}
	if err := n.Validate(); err != nil {
		return nil, fmt.Errorf("onnx: %w", err)
	}
	n = n.Shrink()
	g, in := &graph{}, n.Input.Shape
	x := value{inputName, in, interleaved}
	for i, l := range n.Layers {
		g.scope = fmt.Sprint("layer", i)
		if l.Kernel == 0 {
			x = g.dense(l, x)
		} else {
			x = g.conv(l, x)
		}
	}
	// Strings and numbers always encode.
	classes, _ := json.Marshal(n.Classes)
	input, _ := json.Marshal(n.Input)
	return modelProto(
		g.encode(
			valueInfoProto(inputName, "(N, height, width, channels), from 0 to 1", in.Height, in.Width, in.Channels),
			valueInfoProto(outputName, "(N, classes)", len(n.Classes)),
		),
		stringEntryProto("classes", string(classes)), stringEntryProto("input", string(input)),
	), nil
}

// value is a batch that passes between layers.
type value struct {
	name string
	prep.Shape
	layout layout
}

type layout int

const (
	interleaved layout = iota // (N, H, W, C)
	planar                    // (N, C, H, W)
	flat                      // (N, C)
)

func (g *graph) dense(l packed.Layer, x value) value {
	rows := slices.Collect(slices.Chunk(l.Weights, len(l.Bias)))
	if x.layout == planar {
		// Reordering the weights saves transposing the maps.
		area, interleaved := x.Height*x.Width, slices.Clone(rows)
		for i := range rows {
			rows[i] = interleaved[i%area*x.Channels+i/area]
		}
	}
	if x.layout != flat {
		x.name = g.apply("Flatten", of(x.name))
	}
	x.name, rows = g.dropUnread(x.name, rows)
	y := g.activate(l, g.affine(x.name, slices.Concat(rows...), l.Bias, 0, 0))
	return value{y, l.Output(x.Shape), flat}
}

// dropUnread removes inputs whose rows of weights are all 0, in the way that saves most, if any saves time.
func (g *graph) dropUnread(x string, rows [][]float32) (string, [][]float32) {
	var places []int
	var read [][]float32
	for i, row := range rows {
		if slices.ContainsFunc(row, func(w float32) bool { return w != 0 }) {
			places, read = append(places, i), append(read, row)
		}
	}
	if len(read) == 0 {
		places, read = []int{0}, rows[:1]
	}
	columns, first, end := len(rows[0]), places[0], places[len(places)-1]+1
	whole, sliced, gathered := len(rows)*columns, nodeCost+(end-first)*columns, nodeCost+len(read)*(gatherCost+columns)
	switch min(whole, sliced, gathered) {
	case whole:
		return x, rows
	case sliced:
		return g.apply("Slice", of(x, g.ints("start", first), g.ints("end", end), g.ints("axis", 1))), rows[first:end]
	default:
		return g.apply("Gather", of(x, g.ints("read", places...)), channelAxis), read
	}
}

func (g *graph) conv(l packed.Layer, x value) value {
	switch {
	case x.layout == planar:
	case x.layout == flat || x.Channels == 1:
		x.name = g.apply("Reshape", of(x.name, g.ints("shape", 0, x.Channels, x.Height, x.Width)))
	default:
		x.name = g.apply("Transpose", of(x.name), intsAttribute("perm", 0, 3, 1, 2))
	}
	y := g.affine(x.name, l.Weights, l.Bias, l.Kernel, l.Pad)
	if l.Activation == packed.LWTAMaps && l.Units > 1 {
		// Clearing a map after the pooling is the same, and less work.
		winners := g.compare(g.apply("ReduceSum", of(y, g.ints("axes", 2, 3))), l.Units)
		y = g.apply("Mul", of(g.pool(l.Pool, y), winners))
	} else {
		y = g.pool(l.Pool, g.activate(l, y))
	}
	return value{y, l.Output(x.Shape), planar}
}

func (g *graph) pool(p packed.Pool, x string) string {
	if p.Size == 0 {
		return x
	}
	return g.apply("MaxPool", of(x), intsAttribute("kernel_shape", p.Size, p.Size),
		intsAttribute("strides", p.Stride, p.Stride), intsAttribute("pads", p.Pad, p.Pad, p.Pad, p.Pad))
}
