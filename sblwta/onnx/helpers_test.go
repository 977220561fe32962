package onnx

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta/packed"
)

// whole draws −1, 0 or 1. Sums of those are exact in any order, and they often tie.
func whole(r *rand.Rand) float32 { return float32(r.IntN(3) - 1) }

func normal(r *rand.Rand) float32 { return float32(r.NormFloat64()) / 4 }

func generate(n int, r *rand.Rand, draw func(*rand.Rand) float32) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = draw(r)
	}
	return values
}

var (
	grey   = prep.Shape{Height: 9, Width: 7, Channels: 1}
	colour = prep.Shape{Height: 6, Width: 8, Channels: 3}
	digit  = prep.Shape{Height: 28, Width: 28, Channels: 1}
	output = packed.Layer{Blocks: 5, Units: 1}
)

// network draws the weights of some layers.
func network(in prep.Shape, draw func(*rand.Rand) float32, layers ...packed.Layer) *packed.Network {
	r, n := rand.New(rand.NewPCG(1, 2)), &packed.Network{Input: prep.Spec{Shape: in}}
	for _, l := range layers {
		rows, out := in.Size(), l.Output(in)
		if l.Kernel > 0 {
			rows = l.Kernel * l.Kernel * in.Channels
		}
		l.Weights, l.Bias = generate(rows*l.Blocks*l.Units, r, draw), generate(l.Blocks*l.Units, r, draw)
		n.Layers, in = append(n.Layers, l), out
	}
	for i := range in.Channels {
		n.Classes = append(n.Classes, fmt.Sprintf("\"é\" %d", i))
	}
	return n
}

// reading returns a dense network on digits whose first layer reads only some pixels.
func reading(draw func(*rand.Rand) float32, reads func(pixel int) bool) *packed.Network {
	const columns = 60
	n := network(digit, draw, packed.Layer{Blocks: columns, Units: 1, Activation: packed.ReLU}, output)
	for pixel := range digit.Size() {
		if !reads(pixel) {
			clear(n.Layers[0].Weights[pixel*columns:][:columns])
		}
	}
	return n
}

func scattered(pixel int) bool { return pixel%9 == 4 }
func middle(pixel int) bool    { return pixel >= 200 && pixel < 600 }

func export(t *testing.T, n *packed.Network) []byte {
	t.Helper()
	file, err := Export(n)
	require.NoError(t, err)
	return file
}

// fields returns the strings or messages at a path of field numbers.
func fields(t *testing.T, m []byte, path ...protowire.Number) (found []string) {
	t.Helper()
	if len(path) == 0 {
		return []string{string(m)}
	}
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		require.Positive(t, size)
		if number == path[0] && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(m)
			inner, _ := protowire.ConsumeBytes(m[tag:])
			found = append(found, fields(t, inner, path[1:]...)...)
		}
		m = m[size:]
	}
	return found
}
