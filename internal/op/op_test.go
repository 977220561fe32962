package op_test

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
)

// The ops that package nn wraps one to one have their rows in its table.

// TestFormulas needs no rows: it finds every formula that has a gradient.
func TestFormulas(t *testing.T) {
	named := map[string]kernel.Formula{}
	for f := range kernel.Formulas() {
		named[f.String()] = f
	}
	require.Contains(t, named, "TanhGrad")
	for f := range kernel.Formulas() {
		grad, ok := named[f.String()+"Grad"]
		if !ok || len(f.Signature().Outputs) > 1 { // those have ops of their own
			continue
		}
		if f == kernel.OnGrid || f == kernel.CodeLength { // their gradients stand in for ones that rounding lacks; package sblwta checks them
			continue
		}
		sig := f.Signature()
		for _, shape := range [][]int{{}, {1, 1}, {5, 19}} {
			c := optest.Case{Name: fmt.Sprint(f, shape), Shape: shape}
			for i := range sig.Inputs {
				in := optest.In(shape...).Between(0.2, 0.8)
				if f == kernel.LogComplement {
					in = in.Between(-2, -0.2)
				}
				if i >= len(grad.Signature().Outputs) {
					in = in.Fixed()
				}
				c.Inputs = append(c.Inputs, in)
			}
			// The first setting is a node, and the others are constants.
			nodes := min(1, len(sig.Settings))
			c.Inputs = append(c.Inputs, slices.Repeat([]optest.Input{optest.In().Of(0.3).Fixed()}, nodes)...)
			c.Build = func(s *nn.Scope, x gorgonia.Nodes) *op.Node {
				return s.Check(op.Map(f, x, slices.Repeat([]float32{0.6}, len(sig.Settings)-nodes)...))
			}
			optest.Run(t, c)
		}
	}
}

func TestGenerated(t *testing.T) {
	for _, c := range []struct {
		batch, units int
		widths       []int
	}{{1, 1, []int{1}}, {1, 7, []int{3}}, {4, 1, []int{2, 1}}, {5, 19, []int{17, 2, 33}}, {70, 35, []int{20, 9}}, {2, 150, []int{3}}} {
		inputs, width := []optest.Input{{}}, 0
		for _, n := range c.widths {
			inputs, width = append(inputs, optest.In(c.batch, n)), width+n
		}
		size := (width + 1) * c.units
		inputs[0] = optest.In(c.batch, size)
		optest.Run(t, optest.Case{
			Name: fmt.Sprint(c), Inputs: inputs, Shape: []int{c.batch, c.units},
			Build: func(s *nn.Scope, x gorgonia.Nodes) *op.Node { return s.Check(op.Generated(x[0], c.units, x[1:]...)) },
			Want: func(x [][]float64) (y []float64) {
				rows := optest.Join(c.batch, x[1:]...)
				for i := range c.batch {
					layer := x[0][i*size:][:size]
					y = append(y, optest.Linear(rows[i*width:][:width], layer[:size-c.units], layer[size-c.units:], c.units)...)
				}
				return y
			},
		})
	}
}

func TestGeneratedLayerAtManySteps(t *testing.T) {
	for _, batch := range []int{1, 67} {
		optest.Run(t, optest.Case{
			Name:   fmt.Sprint(batch),
			Inputs: []optest.Input{optest.In(batch, (18+3+1)*18).Between(-0.3, 0.3), optest.In(batch, 18), optest.In(batch, 3)},
			Build: func(s *nn.Scope, x gorgonia.Nodes) *op.Node {
				h := x[1]
				for range 5 {
					h = s.Tanh(s.Check(op.Generated(x[0], 18, h, x[2])))
				}
				return h
			},
		})
	}
}

func TestGather(t *testing.T) {
	for _, c := range []struct {
		images     []int
		rows, cols int
		spacing    float64
	}{{[]int{1, 1, 1, 1}, 1, 1, 1}, {[]int{1, 5, 7, 1}, 3, 2, 1}, {[]int{3, 6, 4, 3}, 4, 19, 0.5}, {[]int{40, 12, 12, 1}, 7, 7, 2}} {
		shape := []int{c.images[0], c.rows, c.cols, c.images[3]}
		optest.Run(t, optest.Case{
			Name: fmt.Sprint(c), Inputs: optest.Shapes(c.images, []int{c.images[0], 2}), Shape: shape,
			Build: func(s *nn.Scope, x gorgonia.Nodes) *op.Node {
				return s.Check(op.Gather(x[0], x[1], c.rows, c.cols, float32(c.spacing)))
			},
			Want: func(x [][]float64) []float64 {
				// tent is the weight of a pixel in a sample, along one axis.
				tent := func(centre float64, sample, samples, pixel, pixels int) float64 {
					position := (centre+1)/2*float64(pixels) + (float64(sample)-float64(samples-1)/2)*c.spacing
					return max(0, 1-math.Abs(position-float64(pixel)-0.5))
				}
				return optest.Tabulate(shape, func(at []int) (sum float64) {
					for p := range optest.Indices(c.images[1:3]) {
						sum += x[0][optest.Offset(c.images, []int{at[0], p[0], p[1], at[3]})] *
							tent(x[1][2*at[0]+1], at[1], c.rows, p[0], c.images[1]) * tent(x[1][2*at[0]], at[2], c.cols, p[1], c.images[2])
					}
					return sum
				})
			},
		})
	}
}

func TestOneHot(t *testing.T) {
	build := func(s *nn.Scope, x gorgonia.Nodes) *op.Node { return s.Check(op.OneHot(x[0], 3)) }
	optest.Run(t, optest.Case{
		Name: "scalar", Inputs: []optest.Input{optest.In().Of(1).Fixed()}, Build: build, Shape: []int{3},
		Want: func([][]float64) []float64 { return []float64{0, 1, 0} },
	}, optest.Case{
		Name: "matrix", Inputs: []optest.Input{optest.In(2, 1).Of(2, 0).Fixed()}, Build: build, Shape: []int{2, 1, 3},
		Want: func([][]float64) []float64 { return []float64{0, 0, 1, 1, 0, 0} },
	})
}

func TestErrors(t *testing.T) {
	s := nn.NewStore(1).Bind(nil)
	in := func(shape ...int) *op.Node { return s.Constant(shape) }
	failure := func(_ *op.Node, err error) error { return err }
	for want, err := range map[string]error{
		"the layer for inputs (2, 3) has shape (2, 15), want (2, 16)": failure(op.Generated(in(2, 15), 4, in(2, 3))),
		"input 1 has shape (3, 3), want (2, any)":                     failure(op.Generated(in(2, 28), 4, in(2, 3), in(3, 3))),
		"input 0 has shape (2, 3, 1), want (any, any)":                failure(op.Generated(in(2, 16), 4, in(2, 3, 1))),
		"Generated: there are no inputs":                              failure(op.Generated(in(2, 16), 4)),
		"images has shape (2, 5, 5), want (any, any, any, any)":       failure(op.Gather(in(2, 5, 5), in(2, 2), 3, 3, 1)),
		"where has shape (1, 2), want (2, 2)":                         failure(op.Gather(in(2, 5, 5, 1), in(1, 2), 3, 3, 1)),
		"slope has shape (1), want ()":                                failure(op.Map(kernel.Leaky, gorgonia.Nodes{in(2), in(1)})),
		"classes is [0]":                                              failure(op.OneHot(in(2), 0)),
	} {
		require.ErrorContains(t, err, want)
	}
}

func TestDoChecksItsInputs(t *testing.T) {
	s := nn.NewStore(1).Bind(nil)
	o := s.Tanh(s.Constant([]int{2, 3})).Op()
	for want, inputs := range map[string][]gorgonia.Value{
		"has 0 inputs, want 1":               nil,
		"it has no value":                    {nil},
		"it has shape (5), want 6 elements":  {op.Wrap(make([]float32, 5), []int{5})},
		"it holds float64, want float32":     {tensor.New(tensor.Of(tensor.Float64), tensor.WithShape(2, 3))},
		"it is a *gorgonia.I, want float32 ": {gorgonia.NewI(1)},
	} {
		_, err := o.Do(inputs...)
		require.ErrorContains(t, err, want)
	}
}

func TestEqualHashesStayApart(t *testing.T) {
	s := nn.NewStore(1).Bind(nil)
	// The inputs' own hashes collide, so those of any two equal ops on them do.
	seen := map[uint32]string{}
	var names []string
	for i := 0; names == nil; i++ {
		name := fmt.Sprint(i, "x", i*i)
		h := fnv.New32a()
		_, _ = fmt.Fprint(h, "float32()", name)
		if other, ok := seen[h.Sum32()]; ok {
			names = []string{other, name}
		}
		seen[h.Sum32()] = name
	}
	a, b := s.Input(names[0]).Node, s.Input(names[1]).Node
	require.Equal(t, a.Hashcode(), b.Hashcode())
	first := s.Tanh(a)
	require.Same(t, first, s.Tanh(a))
	require.Same(t, a, op.Children(s.Tanh(a))[0])
	require.Same(t, b, op.Children(s.Tanh(b))[0])
}

func TestCompete(t *testing.T) {
	for _, shape := range [][]int{{1, 2}, {3, 38}, {2, 3, 1, 6}, {130, 100}} {
		half := array.With(shape, len(shape)-1, shape[len(shape)-1]/2)
		optest.Run(t, optest.Case{
			Name: fmt.Sprint(shape), Shape: shape,
			Inputs: []optest.Input{optest.In(shape...), optest.In(half...).Fixed(), optest.In().Of(1.5).Fixed()},
			Build:  func(s *nn.Scope, x gorgonia.Nodes) *op.Node { return s.Check(op.Compete(x[0], x[1], x[2])) },
		}, optest.Case{
			Name: fmt.Sprint("KL", shape), Shape: half, Inputs: []optest.Input{optest.In(shape...).Between(-3, 3)},
			Build: func(s *nn.Scope, x gorgonia.Nodes) *op.Node { return s.Check(op.Pairs(kernel.CompeteKL, x[0])) },
		})
	}
}

func TestWinnerAndCumSum(t *testing.T) {
	x := optest.In(2, 3).Of(1, 4, 4, 2, 4, -1)
	row := func(name string, in optest.Input, f func(*op.Node) (*op.Node, error), want ...float64) optest.Case {
		return optest.Case{
			Name: name, Inputs: []optest.Input{in}, Shape: []int{2, 3},
			Build: func(s *nn.Scope, x gorgonia.Nodes) *op.Node { return s.Check(f(x[0])) },
			Want:  func([][]float64) []float64 { return want },
		}
	}
	optest.Run(t,
		row("Winner of rows", x.Fixed(), func(x *op.Node) (*op.Node, error) { return op.Winner(x, -1) }, 0, 1, 0, 0, 1, 0),
		row("Winner of columns", x.Fixed(), func(x *op.Node) (*op.Node, error) { return op.Winner(x, 0) }, 0, 1, 1, 1, 0, 0),
		row("CumSum", x, func(x *op.Node) (*op.Node, error) { return op.CumSum(x, false) }, 1, 5, 9, 2, 6, 5),
		row("CumSum backward", x, func(x *op.Node) (*op.Node, error) { return op.CumSum(x, true) }, 9, 8, 4, 5, 3, -1))
}

func TestTake(t *testing.T) {
	for _, c := range []struct{ shape, indices []int }{
		{[]int{1, 2, 1}, []int{1}},
		{[]int{5, 7, 1}, []int{0, 2, 6}},
		{[]int{3, 4, 19}, []int{1, 2}},
		{[]int{2, 3, 2}, []int{0, 1, 2}},
		{[]int{150, 9, 67}, []int{0, 3, 4, 7, 8}},
	} {
		shape := array.With(c.shape, 1, len(c.indices))
		optest.Run(t, optest.Case{
			Name: fmt.Sprint(c), Inputs: optest.Shapes(c.shape), Shape: shape,
			Build: func(s *nn.Scope, x gorgonia.Nodes) *op.Node { return s.Check(op.Take(x[0], c.indices)) },
			Want: func(x [][]float64) []float64 {
				return optest.Tabulate(shape, func(at []int) float64 {
					return x[0][optest.Offset(c.shape, array.With(at, 1, c.indices[at[1]]))]
				})
			},
		})
	}
	x := nn.NewStore(1).Bind(nil).Constant([]int{2, 3, 1})
	for _, indices := range [][]int{nil, {-1}, {3}, {2, 1}} {
		_, err := op.Take(x, indices)
		require.ErrorContains(t, err, fmt.Sprint("x has shape (2, 3, 1), and the indices are ", indices))
	}
}
