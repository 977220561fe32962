package packed

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/prep"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func onEachPath(t *testing.T, test func(*testing.T)) {
	t.Helper()
	before, _ := kernel.Active()
	defer kernel.Use(before)
	for _, path := range kernel.Paths() {
		kernel.Use(path)
		t.Run(string(path), test)
	}
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, strconv.Itoa(i))
	}
	return names
}

func generate(n int, value func() float32) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = value()
	}
	return values
}

// whole draws small whole numbers. Their sums are exact in any order, and they often tie.
func whole(r *rand.Rand) float32 { return float32(r.IntN(5) - 2) }

func normal(r *rand.Rand) float32 { return float32(r.NormFloat64()) }

// drawNetwork draws a small network of any structure, with omitted weights, rows and blocks.
func drawNetwork(t *rapid.T, value func(*rand.Rand) float32) (*Network, *rand.Rand) {
	between := func(name string, least, most int) int { return rapid.IntRange(least, most).Draw(t, name) }
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	n := &Network{Input: prep.Spec{Shape: prep.Shape{Height: between("h", 1, 9), Width: between("w", 1, 9), Channels: 1 + 2*between("colour", 0, 1)}}}
	in := n.input()
	for rest := between("layers", 1, 4); rest > 0; rest-- {
		l := Layer{Blocks: 1 + r.IntN(9), Units: 1, Activation: Activation(r.IntN(int(LWTAMaps))), Precision: Precision{Bits: 23}}
		if rest > 1 && r.IntN(3) > 0 {
			l.Activation = Activation(r.IntN(int(LWTAMaps) + 1))
			l.Kernel = between("kernel", 1, 4)
			l.Pad = between("pad", max(0, l.Kernel-min(in.h, in.w)+1)/2, l.Kernel-1)
			if size, p := between("pool", 0, 3), l.product(in); size > 0 {
				l.Pool = Pool{size, between("stride", 1, 3), between("pool pad", max(0, size-min(p.h, p.w)+1)/2, size-1)}
			}
		}
		if l.Activation.competes() {
			l.Units = 1 + r.IntN(4)
		}
		l.Bias = generate(l.columns(), func() float32 { return value(r) })
		density := []float64{1, 1, 0.5, 0.5, 0.1, 0.02, 0}[r.IntN(7)]
		blocks := generate(l.Blocks, r.Float32)
		for _, row := range generate(l.field(in).size(), r.Float32) {
			for j := range l.columns() {
				var w float32
				if min(row, blocks[j%l.Blocks]) > 0.2 && r.Float64() < density {
					w = value(r)
				}
				l.Weights = append(l.Weights, w)
			}
		}
		n.Layers, in = append(n.Layers, l), l.output(in)
	}
	n.Classes = numbered(in.c)
	require.NoError(t, n.Validate())
	return n, r
}

// reference follows the documentation of Layer one value at a time. It returns the logits, and the winners of each layer.
func reference(n *Network, input []float32) (logits []float32, winners [][]int) {
	x := [][][]float32{}
	for row := range slices.Chunk(input, n.Input.Shape.Width*n.Input.Shape.Channels) {
		x = append(x, slices.Collect(slices.Chunk(row, n.Input.Shape.Channels)))
	}
	for _, l := range n.Layers {
		height, width := l.Kernel, l.Kernel
		if l.Kernel == 0 {
			height, width = len(x), len(x[0])
		}
		x = slide(x, height, width, 1, l.Pad, func(window [][]float32) []float32 {
			z := slices.Clone(l.Bias)
			for tap, pixel := range window {
				for c, v := range pixel {
					for j := range z {
						z[j] += v * l.Weights[(tap*len(pixel)+c)*len(z)+j]
					}
				}
			}
			return z
		})
		winners = append(winners, referenceActivation(&l, x))
		if p := l.Pool; p.Size > 0 {
			x = slide(x, p.Size, p.Size, p.Stride, p.Pad, func(window [][]float32) []float32 {
				largest := slices.Repeat([]float32{float32(math.Inf(-1))}, len(x[0][0]))
				for _, pixel := range window {
					for c, v := range pixel {
						largest[c] = max(largest[c], v)
					}
				}
				return largest
			})
		}
	}
	return x[0][0], winners
}

// slide applies f to the pixels of each window. Those outside x are nil.
func slide(x [][][]float32, height, width, stride, pad int, f func([][]float32) []float32) (y [][][]float32) {
	for top := -pad; top+height <= len(x)+pad; top += stride {
		var row [][]float32
		for start := -pad; start+width <= len(x[0])+pad; start += stride {
			window := make([][]float32, height*width)
			for tap := range window {
				if i, j := top+tap/width, start+tap%width; i >= 0 && i < len(x) && j >= 0 && j < len(x[0]) {
					window[tap] = x[i][j]
				}
			}
			row = append(row, f(window))
		}
		y = append(y, row)
	}
	return y
}

func referenceActivation(l *Layer, x [][][]float32) (winners []int) {
	choose := func(z []float32) (chosen []int) {
		for k := range l.Blocks {
			var units []float32
			for u := range l.Units {
				units = append(units, z[u*l.Blocks+k])
			}
			chosen = append(chosen, slices.Index(units, slices.Max(units)))
		}
		winners = append(winners, chosen...)
		return chosen
	}
	var chosen []int
	if l.Activation == LWTAMaps {
		sums := make([]float32, len(l.Bias))
		for _, z := range slices.Concat(x...) {
			for j, v := range z {
				sums[j] += v
			}
		}
		chosen = choose(sums)
	}
	for _, row := range x {
		for i, z := range row {
			if l.Activation != LWTAMaps {
				chosen = choose(z)
			}
			row[i] = make([]float32, len(z))
			for k, u := range chosen {
				switch v := z[u*l.Blocks+k]; l.Activation {
				case ReLU:
					row[i][k] = max(v, 0)
				case Maxout:
					row[i] = row[i][:l.Blocks]
					row[i][k] = v
				default:
					row[i][u*l.Blocks+k] = v
				}
			}
		}
	}
	return winners
}

var digits = prep.Spec{Shape: prep.Shape{Height: 28, Width: 28, Channels: 1}, Kind: prep.Ink}

// synthetic returns an untrained network whose hidden layers have two competing units, and about
// the given numbers of weights. Rows differ in density, and those at the edge of an image are empty.
func synthetic(input prep.Spec, kept []int, layers ...Layer) *Network {
	r := rand.New(rand.NewPCG(1, 2))
	n := &Network{Input: input, Classes: numbered(10), Layers: append(layers, Layer{Blocks: 10, Units: 1})}
	in := n.input()
	for i := range n.Layers {
		l := &n.Layers[i]
		if l.Units == 0 {
			l.Units, l.Activation = 2, LWTA
		}
		l.Precision.Step = 0.125
		l.Bias = generate(l.columns(), func() float32 { return normal(r) / 4 })
		l.Weights = make([]float32, l.field(in).size()*l.columns())
		for placed := 0; placed < kept[i]; {
			row, k := r.IntN(l.field(in).size()), r.IntN(l.Blocks)
			if i == 0 && l.Kernel == 0 && math.Hypot(float64(row/in.w-14), float64(row%in.w-14)) > 6+6*r.Float64() {
				continue
			}
			if block := l.Weights[row*l.columns()+k:]; block[0] == 0 {
				shared := normal(r) / 4
				for u := range l.Units {
					block[u*l.Blocks] = float32(1-2*u)*shared + normal(r)/8
				}
				placed += l.Units
			}
		}
		in = l.output(in)
	}
	return n.Rounded()
}

func leNet300() *Network {
	return synthetic(digits, []int{5400, 2700, 540}, Layer{Blocks: 80}, Layer{Blocks: 40})
}

func leNet5() *Network {
	pool := Pool{Size: 2, Stride: 2}
	return synthetic(digits, []int{140, 900, 1200, 250},
		Layer{Kernel: 5, Blocks: 3, Pool: pool}, Layer{Kernel: 5, Blocks: 6, Pool: pool}, Layer{Blocks: 20})
}

func convNet() *Network {
	pool := Pool{Size: 3, Stride: 2, Pad: 1}
	return synthetic(prep.Spec{Shape: prep.Shape{Height: 32, Width: 32, Channels: 3}}, []int{2900, 35000, 40000, 8000, 900},
		Layer{Kernel: 5, Pad: 2, Blocks: 20, Pool: pool}, Layer{Kernel: 5, Pad: 2, Blocks: 21, Pool: pool}, Layer{Blocks: 96}, Layer{Blocks: 48})
}

func marshal(t require.TestingT, n *Network) []byte {
	data, err := n.MarshalBinary()
	require.NoError(t, err)
	return data
}

func predictor(t require.TestingT, n *Network) *Predictor {
	p, err := n.Predictor()
	require.NoError(t, err)
	return p
}

func logits(t require.TestingT, p *Predictor, inputs []float32) []float32 {
	dst := make([]float32, len(inputs)/p.Input().Shape.Size()*len(p.Classes()))
	require.NoError(t, p.Logits(dst, inputs))
	return dst
}
