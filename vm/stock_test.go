package vm_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
)

type (
	node  = *G.Node
	shape = []int
)

func must(n node, err error) node { return G.Must(n, err) }

// row is a case whose output is a stock node.
func row(name string, build func(x G.Nodes) (node, error), inputs ...optest.Input) optest.Case {
	return optest.Case{Name: name, Inputs: inputs, Build: func(s *nn.Scope, x G.Nodes) node { return s.Check(build(x)) }}
}

func fallsBack(c optest.Case) optest.Case {
	c.FallsBack = true
	return c
}

// against checks a case that the TapeMachine gets wrong against a reference instead.
func against(c optest.Case, want func([][]float64) []float64) optest.Case {
	c.Want, c.SkipTape = want, true
	return c
}

var large = shape{131, 203}

func TestStockUnary(t *testing.T) {
	for _, u := range []struct {
		name      string
		f         func(node) (node, error)
		low       float64
		fallsBack bool
	}{
		{"Neg", G.Neg, -2, false}, {"Exp", G.Exp, -2, false}, {"Expm1", G.Expm1, -2, false}, {"Square", G.Square, -2, false},
		{"Tanh", G.Tanh, -2, false}, {"Sigmoid", G.Sigmoid, -2, false}, {"Softplus", G.Softplus, -2, false}, {"Mish", G.Mish, -2, false},
		{"Log", G.Log, 0.2, false}, {"Log1p", G.Log1p, -0.8, false}, {"Sqrt", G.Sqrt, 0.2, false}, {"Inverse", G.Inverse, 0.2, false},
		{"Rectify", G.Rectify, -2, false}, {"LeakyRelu", func(x node) (node, error) { return G.LeakyRelu(x, 0.1) }, -2, false},
		{"Abs", G.Abs, -2, false}, {"Sin", G.Sin, -2, true}, {"Cos", G.Cos, -2, true}, {"Cube", G.Cube, -2, true},
	} {
		for _, sh := range []shape{{}, {1}, {1, 1}, {3, 1, 19}} {
			c := row(fmt.Sprint(u.name, sh), func(x G.Nodes) (node, error) { return u.f(x[0]) }, optest.In(sh...).Between(u.low, 2))
			c.FallsBack = u.fallsBack
			optest.Run(t, c)
		}
	}
}

func TestStockBinary(t *testing.T) {
	for _, sh := range [][2]shape{{{}, {}}, {{1}, {1}}, {{}, {3, 5}}, {{3, 5}, {}}, {{1, 7}, {1, 7}}, {large, large}} {
		a, b := optest.In(sh[0]...).Between(0.5, 2), optest.In(sh[1]...).Between(0.5, 2)
		for name, f := range map[string]func(a, b node) (node, error){"Add": G.Add, "Sub": G.Sub, "Prod": G.HadamardProd, "Div": G.HadamardDiv, "Pow": G.Pow} {
			c := row(fmt.Sprint(name, sh), func(x G.Nodes) (node, error) { return f(x[0], x[1]) }, a, b)
			c.FallsBack = name == "Pow"
			optest.Run(t, c)
		}
		for name, f := range map[string]func(a, b node, same bool) (node, error){"Lt": G.Lt, "Lte": G.Lte, "Gt": G.Gt, "Gte": G.Gte, "Eq": G.Eq, "Ne": G.Ne} {
			c := row(fmt.Sprint(name, sh), func(x G.Nodes) (node, error) { return f(x[0], x[1], true) }, a.Of(2, 1, 3).Fixed(), b.Of(2, 3, 1, 2).Fixed())
			c.FallsBack = name == "Ne"
			optest.Run(t, c)
		}
	}
}

func TestStockBroadcasts(t *testing.T) {
	for _, c := range []struct {
		a, b        shape
		left, right []byte
	}{
		{shape{4, 19}, shape{1, 19}, nil, []byte{0}}, {shape{4, 19}, shape{19}, nil, []byte{0}}, {shape{4, 19}, shape{4}, nil, []byte{1}},
		{shape{1, 19}, shape{1, 19}, nil, []byte{0}}, {shape{4, 1}, shape{1, 3}, []byte{1}, []byte{0}}, {shape{2, 11, 3}, shape{2, 1, 3}, nil, []byte{1}},
		{shape{2, 3, 4, 5}, shape{1, 3, 1, 1}, nil, []byte{0, 2, 3}}, {shape{2, 3, 4, 5}, shape{2, 3, 1, 5}, nil, []byte{2}}, {large, shape{1, large[1]}, nil, []byte{0}},
	} {
		r := row(fmt.Sprint(c), func(x G.Nodes) (node, error) { return G.BroadcastHadamardProd(x[0], x[1], c.left, c.right) }, optest.Shapes(c.a, c.b)...)
		if len(c.a) == 4 {
			r = against(r, func(x [][]float64) []float64 {
				return optest.Tabulate(c.a, func(at []int) float64 { return x[0][optest.Offset(c.a, at)] * x[1][optest.Offset(c.b, at)] })
			})
		}
		optest.Run(t, r)
	}
}

func TestStockProducts(t *testing.T) {
	for _, sh := range [][]shape{
		{{3, 5}, {5, 19}}, {{4, 4}, {4, 4}}, {{1, 5}, {5, 3}}, {{3, 5}, {5, 1}}, {{3, 1}, {1, 5}}, {{1, 1}, {1, 1}}, {{2, 40}, {40, 1100}}, {large, {large[1], 67}},
		{{3, 5}, {5}}, {{4, 4}, {4}}, {{5}, {5, 3}}, {{4}, {4, 4}}, {{5}, {5}}, {large, large[1:]},
	} {
		optest.Run(t, row(fmt.Sprint("Mul", sh), func(x G.Nodes) (node, error) { return G.Mul(x[0], x[1]) }, optest.Shapes(sh...)...))
	}
	for _, lead := range []shape{{1}, {3}, {2, 3}} {
		for flags := range optest.Indices(shape{2, 2}) {
			a, b := [2]shape{{4, 5}, {5, 4}}[flags[0]], [2]shape{{5, 19}, {19, 5}}[flags[1]]
			optest.Run(t, row(fmt.Sprint("BatchedMatMul", lead, flags), func(x G.Nodes) (node, error) {
				return G.BatchedMatMul(x[0], x[1], flags[0] == 1, flags[1] == 1)
			}, optest.Shapes(slices.Concat(lead, a), slices.Concat(lead, b))...))
		}
	}
	optest.Run(t,
		row("OuterProd", func(x G.Nodes) (node, error) { return G.OuterProd(x[0], x[1]) }, optest.In(3).Fixed(), optest.In(19).Fixed()),
		fallsBack(row("Tensordot", func(x G.Nodes) (node, error) { return G.Tensordot(shape{2}, shape{0}, x[0], x[1]) }, optest.In(2, 3, 4), optest.In(4, 5))))
}

func TestStockReductions(t *testing.T) {
	for _, c := range [][2]shape{
		{{1}}, {{5}}, {{1, 1}}, {{3, 19}}, {{3, 19}, {0}}, {{3, 19}, {1}}, {{1, 19}, {0}}, {{1, 19}, {1}}, {{2, 11, 3}, {1}}, {{2, 3, 4}, {0, 2}},
		{{2, 3, 4, 5}, {1}}, {{2, 3, 4, 5}, {2}}, {{2, 3, 4, 5}, {1, 3}}, {large, {0}},
	} {
		for name, f := range map[string]func(node, ...int) (node, error){"Sum": G.Sum, "Mean": G.Mean, "Max": G.Max} {
			r := row(fmt.Sprint(name, c), func(x G.Nodes) (node, error) { return f(x[0], c[1]...) }, optest.In(c[0]...))
			if slices.Equal(c[1], shape{2}) {
				kept := array.With(c[0], 2, 1)
				r = against(r, func(x [][]float64) []float64 {
					return optest.Tabulate(kept, func(at []int) float64 {
						line := optest.Tabulate(c[0][2:3], func(i []int) float64 { return x[0][optest.Offset(c[0], array.With(at, 2, i[0]))] })
						sum := optest.Sum(line, c[0][2:3])[0]
						return map[string]float64{"Sum": sum, "Mean": sum / float64(len(line)), "Max": slices.Max(line)}[name]
					})
				})
			}
			optest.Run(t, r)
		}
	}
}

func TestStockSoftmax(t *testing.T) {
	for _, sh := range []shape{{5}, {1, 19}, {4, 3}, {2, 11, 3}} {
		for axis := range sh {
			want := func(x [][]float64) []float64 { return optest.Softmax(x[0], sh, axis) }
			optest.Run(t,
				against(row(fmt.Sprint("SoftMax", sh, axis), func(x G.Nodes) (node, error) { return G.SoftMax(x[0], axis) }, optest.In(sh...)), want),
				against(row(fmt.Sprint("LogSoftMax", sh, axis), func(x G.Nodes) (node, error) { return G.LogSoftMax(x[0], axis) }, optest.In(sh...)),
					func(x [][]float64) []float64 { return optest.Each(math.Log)([][]float64{want(x)}) }))
		}
	}
	softmax := func(x G.Nodes) (node, error) { return G.SoftMax(x[0]) }
	optest.Run(t, row("the last axis", softmax, optest.In(4, 3)),
		row("an axis that wraps round", func(x G.Nodes) (node, error) { return G.SoftMax(x[0], -5) }, optest.In(4, 3)),
		against(row("widely spread", softmax, optest.In(2, 2).Of(0, 1, 500, -500).Fixed()), func([][]float64) []float64 {
			return []float64{1 / (1 + math.E), math.E / (1 + math.E), 1, 0}
		}))
}

func TestStockShapes(t *testing.T) {
	for _, c := range [][2]shape{{{3, 19}}, {{1, 5}}, {large}, {{2, 3, 4}}, {{2, 3, 4}, {1, 0, 2}}, {{2, 3, 4, 5}, {0, 3, 1, 2}}, {{2, 3, 4, 5}, {3, 1, 0, 2}}} {
		optest.Run(t, row(fmt.Sprint("Transpose", c), func(x G.Nodes) (node, error) { return G.Transpose(x[0], c[1]...) }, optest.In(c[0]...)))
	}
	for _, c := range [][2]shape{{{6}, {2, 3}}, {{2, 3, 4}, {4, 6}}, {{}, {1, 1}}} {
		optest.Run(t, row(fmt.Sprint("Reshape", c), func(x G.Nodes) (node, error) { return G.Reshape(x[0], c[1]) }, optest.In(c[0]...)))
	}
	for axis, sh := range [][]shape{{{2, 3}, {1, 3}}, {{2, 3}, {2, 1}, {2, 19}}, {{2, 3, 2}, {2, 3, 4}}} {
		optest.Run(t, row(fmt.Sprint("Concat", sh), func(x G.Nodes) (node, error) { return G.Concat(axis, x...) }, optest.Shapes(sh...)...))
	}
	for i, c := range []struct {
		in     shape
		slices []tensor.Slice
	}{
		{shape{5}, []tensor.Slice{G.S(3)}}, {shape{5}, []tensor.Slice{G.S(1, 4)}}, {shape{4, 5}, []tensor.Slice{G.S(2)}},
		{shape{4, 5}, []tensor.Slice{nil, G.S(2)}}, {shape{4, 5}, []tensor.Slice{G.S(1), G.S(2)}}, {shape{4, 5}, []tensor.Slice{G.S(0, 4), G.S(2, 9)}},
		{shape{3, 4, 5}, []tensor.Slice{nil, G.S(3), G.S(0, 2)}}, {shape{1, 6}, []tensor.Slice{nil, G.S(2, 5)}}, {large, []tensor.Slice{G.S(5, 120), G.S(3, 190)}},
	} {
		optest.Run(t, row(fmt.Sprint("Slice", i), func(x G.Nodes) (node, error) { return G.Slice(x[0], c.slices...) }, optest.In(c.in...)))
	}
	optest.Run(t,
		fallsBack(row("a stepped slice", func(x G.Nodes) (node, error) { return G.Slice(x[0], G.S(0, 6, 2)) }, optest.In(6, 3))),
		row("Iop", func(x G.Nodes) (node, error) { return G.ApplyOp(G.Iop{}, x[0]) }, optest.In(2, 3).Fixed()),
		row("SizeOf", func(x G.Nodes) (node, error) { return G.SizeOf(1, x[0]) }, optest.In(2, 3).Fixed()),
		against(row("a reshaped value used again", func(x G.Nodes) (node, error) {
			h := must(G.Square(x[0]))
			return G.HadamardProd(must(G.Ravel(must(G.Add(must(G.Reshape(h, shape{2, 3})), x[1])))), h)
		}, optest.In(6), optest.In(2, 3)), func(x [][]float64) []float64 {
			return optest.Tabulate(shape{6}, func(at []int) float64 { h := x[0][at[0]] * x[0][at[0]]; return (h + x[1][at[0]]) * h })
		}))
}

func TestStockFallbacks(t *testing.T) {
	images := optest.In(2, 3, 6, 6)
	ints := func(g *G.ExprGraph, name string, values ...int) node {
		return G.NodeFromAny(g, tensor.New(tensor.WithBacking(values)), G.WithName(name))
	}
	batchNorm := func(x G.Nodes) (node, error) {
		y, _, _, _, err := G.BatchNorm(x[0], x[1], x[2], 0.9, 1e-5)
		return y, err
	}
	for _, c := range []optest.Case{
		row("AveragePool2D", func(x G.Nodes) (node, error) { return G.AveragePool2D(x[0], shape{2, 2}, shape{0, 0}, shape{2, 2}) }, images.Fixed()),
		row("GlobalAveragePool2D", func(x G.Nodes) (node, error) { return G.GlobalAveragePool2D(x[0]) }, images.Fixed()),
		row("Upsample2D", func(x G.Nodes) (node, error) { return G.Upsample2D(x[0], 2) }, images.Fixed()),
		row("BatchNorm", batchNorm, optest.In(6, 3), optest.In(1, 3).Fixed(), optest.In(1, 3)),
		row("BatchNorm of images", batchNorm, images, optest.In(1, 3, 1, 1).Fixed(), optest.In(1, 3, 1, 1).Fixed()),
		row("ByIndices", func(x G.Nodes) (node, error) { return G.ByIndices(x[0], ints(x[0].Graph(), "rows", 3, 0, 2), 0) }, optest.In(4, 5)),
		against(row("At", func(x G.Nodes) (node, error) { return G.At(x[0], 1, 2) }, optest.In(2, 3).Fixed()),
			func(x [][]float64) []float64 { return x[0][5:] }),
		row("Norm", func(x G.Nodes) (node, error) { return G.Norm(x[0], 1, 3) }, optest.In(2, 3).Between(0.5, 1)),
		row("MaxBetween", func(x G.Nodes) (node, error) { return G.MaxBetween(x[0], x[1]) }, optest.In(2, 3).Fixed(), optest.In(2, 3).Fixed()),
		row("Sparsemax", func(x G.Nodes) (node, error) { return G.Sparsemax(x[0]) }, optest.In(2, 5).Fixed()),
		row("through integers", func(x G.Nodes) (node, error) {
			return G.ConvType(must(G.ConvType(x[0], G.Float32, G.Int)), G.Int, G.Float32)
		}, optest.In(2, 3).Between(-9, 9).Fixed()),
	} {
		optest.Run(t, fallsBack(c))
	}
}

func TestStockWindows(t *testing.T) {
	for _, c := range []struct{ images, window, pad, stride, dilation shape }{
		{shape{2, 3, 6, 6}, shape{3, 3}, shape{1, 1}, shape{1, 1}, shape{1, 1}},
		{shape{2, 1, 7, 5}, shape{2, 2}, shape{0, 0}, shape{2, 2}, shape{1, 1}},
		{shape{1, 2, 7, 9}, shape{2, 3}, shape{0, 1}, shape{2, 1}, shape{1, 1}},
		{shape{3, 2, 5, 4}, shape{1, 1}, shape{0, 0}, shape{1, 2}, shape{1, 1}},
		{shape{2, 3, 6, 6}, shape{2, 3}, shape{1, 1}, shape{2, 1}, shape{1, 2}},
	} {
		conv := row(fmt.Sprint("Conv2d", c), func(x G.Nodes) (node, error) {
			return G.Conv2d(x[0], x[1], c.window, c.pad, c.stride, c.dilation)
		}, optest.In(c.images...), optest.In(4, c.images[1], c.window[0], c.window[1]))
		optest.Run(t, conv, row(fmt.Sprint("MaxPool2D", c), func(x G.Nodes) (node, error) {
			return G.MaxPool2D(x[0], c.window, c.pad, c.stride)
		}, optest.In(c.images...)))
	}
	optest.Run(t, fallsBack(row("MaxPool2D with uneven padding", func(x G.Nodes) (node, error) {
		return G.MaxPool2D(x[0], shape{2, 2}, shape{0, 1, 0, 1}, shape{1, 1})
	}, optest.In(2, 2, 4, 4))))
}

// TestStockModels runs the kinds of model that Gorgonia's users write.
func TestStockModels(t *testing.T) {
	one := G.NewConstant(float32(1))
	layer := func(x, w, b node) node { return must(G.BroadcastAdd(must(G.Mul(x, w)), b, nil, []byte{0})) }
	optest.Run(t,
		row("linear regression", func(x G.Nodes) (node, error) {
			return G.Mean(must(G.Square(must(G.Sub(must(G.Add(must(G.Mul(x[0], x[1])), x[2])), x[3])))))
		}, optest.In(50), optest.In(), optest.In(), optest.In(50)),
		row("logistic regression", func(x G.Nodes) (node, error) {
			p := must(G.Div(one, must(G.Add(one, must(G.Exp(must(G.Neg(must(G.Mul(x[0], x[1]))))))))))
			return G.Mean(must(G.BinaryXent(p, x[2])))
		}, optest.In(20, 4), optest.In(4), optest.In(20).Of(0, 1, 1).Fixed()),
		row("rewritten logarithms", func(x G.Nodes) (node, error) {
			return G.Add(must(G.Log(must(G.Sigmoid(x[0])))), must(G.Log(must(G.Add(one, must(G.Exp(x[0])))))))
		}, optest.In(3, 4)),
		row("a classifier", func(x G.Nodes) (node, error) {
			p := must(G.SoftMax(layer(must(G.Rectify(layer(x[0], x[1], x[2]))), x[3], x[4])))
			return G.Neg(must(G.Mean(must(G.HadamardProd(must(G.Log(p)), x[5])))))
		}, optest.In(8, 5), optest.In(5, 19), optest.In(1, 19), optest.In(19, 3), optest.In(1, 3), optest.In(8, 3).Of(1, 0, 0, 0).Fixed()),
		row("a tied autoencoder", func(x G.Nodes) (node, error) {
			code := must(G.Sigmoid(layer(x[0], x[1], x[2])))
			return G.Mean(must(G.Square(must(G.Sub(must(G.Mul(code, must(G.Transpose(x[1])))), x[0])))))
		}, optest.In(8, 19), optest.In(19, 4), optest.In(4)),
		row("a gated recurrent cell", func(x G.Nodes) (node, error) {
			h, cost := x[0], G.Nodes{}
			for _, letter := range []int{2, 0, 4, 2} {
				in := must(G.Mul(x[2], must(G.Slice(x[1], G.S(letter)))))
				gate := must(G.Sigmoid(must(G.Add(in, must(G.Mul(x[3], h))))))
				h = must(G.Add(must(G.HadamardProd(gate, h)), must(G.HadamardProd(must(G.Sub(one, gate)), must(G.Tanh(in))))))
				cost = append(cost, must(G.Slice(must(G.LogSoftMax(must(G.Mul(x[4], h)))), G.S(letter))))
			}
			return G.ReduceAdd(cost)
		}, optest.In(7), optest.In(5, 3), optest.In(7, 3), optest.In(7, 7), optest.In(5, 7)),
		row("attention", func(x G.Nodes) (node, error) {
			return G.BatchedMatMul(must(G.SoftMax(must(G.BatchedMatMul(x[0], must(G.Transpose(x[0], 0, 2, 1)))))), x[1])
		}, optest.In(2, 5, 3), optest.In(2, 5, 4)),
		row("a convolutional network", func(x G.Nodes) (node, error) {
			h := must(G.Rectify(must(G.Conv2d(x[0], x[1], shape{3, 3}, shape{1, 1}, shape{1, 1}, shape{1, 1}))))
			return G.Mul(must(G.Reshape(must(G.MaxPool2D(h, shape{2, 2}, shape{0, 0}, shape{2, 2})), shape{2, 36})), x[2])
		}, optest.In(2, 1, 6, 6), optest.In(4, 1, 3, 3), optest.In(36, 3)))
}
