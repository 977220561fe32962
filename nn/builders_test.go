package nn_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
)

type (
	node  = *gorgonia.Node
	nodes = gorgonia.Nodes
	shape = []int
)

// table holds every builder's rows. A row's name starts with its builder's.
func table() []optest.Case {
	return slices.Concat(unaryRows(), binaryRows(), axisRows(), shapeRows(), lossRows(), denseRows(), windowRows(), noiseRows(), compositeRows())
}

func TestBuilders(t *testing.T) { optest.Run(t, table()...) }

func TestEveryBuilderHasARow(t *testing.T) {
	covered := []string{"Check", "Fail", "Failed", "Param"} // these compute nothing
	for _, c := range table() {
		covered = append(covered, strings.Fields(c.Name)[0])
	}
	for m := range reflect.TypeFor[*nn.Scope]().Methods() {
		if m.Type.NumOut() == 1 && m.Type.Out(0) == reflect.TypeFor[node]() {
			assert.True(t, slices.Contains(covered, m.Name), "Scope.%s has no row in the table", m.Name)
		}
	}
}

func name(parts ...any) string { return strings.TrimSpace(fmt.Sprintln(parts...)) }

// large is cut into tiles of unequal height, and shared between threads.
var large = shape{131, 203}

func unaryRows() (rows []optest.Case) {
	for _, u := range []struct {
		name  string
		build func(*nn.Scope, node) node
		want  func(float64) float64
		low   float64
	}{
		{"Square", (*nn.Scope).Square, func(x float64) float64 { return x * x }, -2},
		{"Exp", (*nn.Scope).Exp, math.Exp, -2},
		{"Log", (*nn.Scope).Log, math.Log, 0.1},
		{"Tanh", (*nn.Scope).Tanh, math.Tanh, -2},
		{"Sigmoid", (*nn.Scope).Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, -2},
		{"ReLU", (*nn.Scope).ReLU, func(x float64) float64 { return max(x, 0) }, -2},
		{"LeakyReLU", func(s *nn.Scope, x node) node { return s.LeakyReLU(x, 0.2) }, func(x float64) float64 { return max(x, 0.2*x) }, -2},
		{"Scale", func(s *nn.Scope, x node) node { return s.Scale(x, -3) }, func(x float64) float64 { return -3 * x }, -2},
		{"Affine", func(s *nn.Scope, x node) node { return s.Affine(x, 2, 7) }, func(x float64) float64 { return 2*x + 7 }, -2},
	} {
		for _, sh := range []shape{{}, {1}, {1, 1}, {3, 1, 19}, large} {
			rows = append(rows, optest.Case{
				Name: name(u.name, sh), Inputs: []optest.Input{optest.In(sh...).Between(u.low, 2)}, Shape: sh,
				Build: func(s *nn.Scope, x nodes) node { return u.build(s, x[0]) }, Want: optest.Each(u.want),
			})
		}
	}
	return rows
}

func binaryRows() (rows []optest.Case) {
	for _, b := range []struct {
		name  string
		build func(s *nn.Scope, a, b node) node
		want  func(a, b float64) float64
	}{
		{"Add", func(s *nn.Scope, a, b node) node { return s.Add(a, b) }, func(a, b float64) float64 { return a + b }},
		{"Minus", (*nn.Scope).Minus, func(a, b float64) float64 { return a - b }},
		{"Mul", (*nn.Scope).Mul, func(a, b float64) float64 { return a * b }},
	} {
		for _, sh := range [][3]shape{
			{{}, {}, {}}, {{1}, {}, {1}}, {{}, {1, 1}, {1, 1}}, {{}, {3, 5}, {3, 5}}, {{4, 1}, {1, 19}, {4, 19}},
			{{2, 3, 4, 5}, {2, 3, 1, 5}, {2, 3, 4, 5}}, {{1, 11, 1, 3}, {2, 1, 9, 3}, {2, 11, 9, 3}},
			{large, large, large}, {large, {1, large[1]}, large}, {{large[0], 1}, large, large},
		} {
			rows = append(rows, optest.Case{
				Name: name(b.name, sh[:2]), Inputs: optest.Shapes(sh[:2]...), Shape: sh[2],
				Build: func(s *nn.Scope, x nodes) node { return b.build(s, x[0], x[1]) },
				Want: func(x [][]float64) []float64 {
					return optest.Tabulate(sh[2], func(at []int) float64 { return b.want(x[0][optest.Offset(sh[0], at)], x[1][optest.Offset(sh[1], at)]) })
				},
			})
		}
		rows = append(rows, optest.Case{
			Name: b.name + " of one value twice", Inputs: optest.Shapes(shape{3, 5}),
			Build: func(s *nn.Scope, x nodes) node { return b.build(s, x[0], x[0]) },
			Want:  optest.Each(func(x float64) float64 { return b.want(x, x) }),
		})
	}
	return rows
}

func axisRows() (rows []optest.Case) {
	for _, c := range []struct{ in, axes, out shape }{
		{shape{}, nil, shape{}}, {shape{1}, shape{0}, shape{}}, {shape{1, 1}, shape{1}, shape{1}}, {shape{1, 7}, shape{0}, shape{7}},
		{shape{2, 3, 4, 5}, shape{2}, shape{2, 3, 5}}, {shape{2, 3, 4, 5}, shape{0, -2}, shape{3, 5}}, {shape{2, 3, 4, 5}, shape{3, 1}, shape{2, 4}},
		{shape{3, 17, 19}, shape{1}, shape{3, 19}}, {shape{2, 1, 1500}, shape{-1}, shape{2, 1}}, {shape{1100, 3}, shape{0}, shape{3}},
		{large, nil, shape{}}, {large, shape{0}, large[1:]}, {large, shape{1}, large[:1]},
	} {
		inputs := []optest.Input{optest.In(c.in...).Between(-0.9, 1)}
		sum := func(x [][]float64) []float64 { return optest.Sum(x[0], c.in, c.axes...) }
		rows = append(rows, optest.Case{
			Name: name("Sum", c.in, c.axes), Inputs: inputs, Shape: c.out, Want: sum,
			Build: func(s *nn.Scope, x nodes) node { return s.Sum(x[0], c.axes...) },
		}, optest.Case{
			Name: name("Mean", c.in, c.axes), Inputs: inputs, Shape: c.out,
			Build: func(s *nn.Scope, x nodes) node { return s.Mean(x[0], c.axes...) },
			Want:  then(sum, func(x float64) float64 { return x * float64(array.Size(c.out)) / float64(array.Size(c.in)) }),
		})
	}
	for _, sh := range []shape{{1}, {5}, {1, 1}, {1, 19}, {2, 11, 3}, large} {
		for axis := range sh {
			softmax := func(x [][]float64) []float64 { return optest.Softmax(x[0], sh, axis) }
			rows = append(rows, optest.Case{
				Name: name("Softmax", sh, axis), Inputs: optest.Shapes(sh), Shape: sh, Want: softmax,
				Build: func(s *nn.Scope, x nodes) node { return s.Softmax(x[0], axis) },
			}, optest.Case{
				Name: name("LogSoftmax", sh, axis), Inputs: optest.Shapes(sh), Shape: sh, Want: then(softmax, math.Log),
				Build: func(s *nn.Scope, x nodes) node { return s.LogSoftmax(x[0], axis-len(sh)) },
			})
		}
		if width := sh[len(sh)-1]; width > 1 {
			rows = append(rows, optest.Case{
				Name: name("Normalise", sh), Inputs: optest.Shapes(sh), Shape: sh,
				Build: func(s *nn.Scope, x nodes) node { return s.Normalise(x[0]) },
				Want: func(x [][]float64) (y []float64) {
					squares := optest.Sum(optest.Each(func(x float64) float64 { return x * x })(x), sh, -1)
					for i, v := range x[0] {
						y = append(y, v/math.Sqrt(squares[i/width]/float64(width)))
					}
					return y
				},
			})
		}
	}
	return append(rows, optest.Case{
		Name: "Softmax widely spread", Inputs: []optest.Input{optest.In(2, 2).Of(-1e4, 1e4, 3e38, 0).Fixed()},
		Build: func(s *nn.Scope, x nodes) node { return s.Softmax(x[0], 1) }, Want: values(0, 1, 1, 0),
	})
}

func then(first func([][]float64) []float64, f func(float64) float64) func([][]float64) []float64 {
	return func(x [][]float64) []float64 { return optest.Each(f)([][]float64{first(x)}) }
}

func values(y ...float64) func([][]float64) []float64 {
	return func([][]float64) []float64 { return y }
}

func unchanged(x [][]float64) []float64 { return x[0] }

func shapeRows() (rows []optest.Case) {
	for _, sh := range []shape{{1, 1}, {3, 1, 5}, {2, 19, 6}, large} {
		m, n := sh[len(sh)-2], sh[len(sh)-1]
		rows = append(rows, optest.Case{
			Name: name("Transpose", sh), Shape: append(slices.Clone(sh[:len(sh)-2]), n, m), Inputs: []optest.Input{optest.In(sh...)},
			Build: func(s *nn.Scope, x nodes) node { return s.Transpose(x[0]) },
			Want: func(x [][]float64) (y []float64) {
				for i := range x[0] {
					y = append(y, x[0][i/(m*n)*m*n+i%m*n+i/m%n])
				}
				return y
			},
		})
	}
	for _, c := range [][3]shape{{{}, {1, 1}, {1, 1}}, {{1}, {}, {}}, {{6}, {6, 1}, {6, 1}}, {{2, 3, 4}, {4, nn.Any}, {4, 6}}, {large, {nn.Any, 131}, {203, 131}}} {
		rows = append(rows, optest.Case{
			Name: name("Reshape", c[:2]), Inputs: optest.Shapes(c[0]), Shape: c[2], Want: unchanged,
			Build: func(s *nn.Scope, x nodes) node { return s.Reshape(x[0], c[1]...) },
		})
	}
	for _, c := range [][2]shape{{{1}, {1, 1}}, {{1, 2, 3}, {1, 6}}, {{4, 3}, {4, 3}}} {
		rows = append(rows, optest.Case{
			Name: name("Flatten", c[0]), Inputs: optest.Shapes(c[0]), Shape: c[1], Want: unchanged,
			Build: func(s *nn.Scope, x nodes) node { return s.Flatten(x[0]) },
		})
	}
	for _, c := range [][2]shape{{{}, {}}, {{}, {2, 3}}, {{1, 1}, {1, 5}}, {{2, 1, 3}, {2, 4, 3}}, {{1, 1, 19}, {3, 11, 19}}, {{large[0], 1}, large}} {
		rows = append(rows, optest.Case{
			Name: name("Broadcast", c), Inputs: optest.Shapes(c[0]), Shape: c[1],
			Build: func(s *nn.Scope, x nodes) node { return s.Broadcast(x[0], c[1]...) },
			Want: func(x [][]float64) []float64 {
				return optest.Tabulate(c[1], func(at []int) float64 { return x[0][optest.Offset(c[0], at)] })
			},
		})
	}
	for _, c := range []struct {
		in           shape
		axis, lo, hi int
	}{{shape{1}, 0, 0, 1}, {shape{5}, 0, 4, 5}, {shape{1, 600}, 1, 256, 512}, {shape{3, 4, 5}, 1, 0, 1}, {large, 0, 3, 120}, {large, 1, 17, 200}} {
		out := array.With(c.in, c.axis, c.hi-c.lo)
		rows = append(rows, optest.Case{
			Name: name("Slice", c), Inputs: optest.Shapes(c.in), Shape: out,
			Build: func(s *nn.Scope, x nodes) node { return s.Slice(x[0], c.axis, c.lo, c.hi) },
			Want: func(x [][]float64) []float64 {
				return optest.Tabulate(out, func(at []int) float64 { return x[0][optest.Offset(c.in, array.With(at, c.axis, at[c.axis]+c.lo))] })
			},
		})
	}
	for _, c := range []struct {
		axis  int
		parts []shape
	}{{0, []shape{{1}}}, {0, []shape{{1}, {1}}}, {0, []shape{{2, 3}, {1, 3}}}, {1, []shape{{2, 1, 3}, {2, 4, 3}, {2, 1, 3}}}, {1, []shape{large, {large[0], 1}}}} {
		rows = append(rows, optest.Case{
			Name: name("Concat", c), Inputs: optest.Shapes(c.parts...),
			Build: func(s *nn.Scope, x nodes) node { return s.Concat(c.axis, x...) },
			Want:  func(x [][]float64) []float64 { return optest.Join(array.Size(c.parts[0][:c.axis]), x...) },
		})
	}
	for _, sh := range []shape{{1}, {3}, {1, 1}, {4, 2, 3}} {
		rows = append(rows, optest.Case{
			Name: name("Stack", sh), Inputs: optest.Shapes(sh, sh), Shape: slices.Concat(sh[:1], shape{3}, sh[1:]),
			Build: func(s *nn.Scope, x nodes) node { return s.Stack(x[0], x[1], x[0]) },
			Want:  func(x [][]float64) []float64 { return optest.Join(sh[0], x[0], x[1], x[0]) },
		})
	}
	return append(rows, optest.Case{
		Name: "Constant", Shape: shape{2, 2}, Want: values(1, 2, 1, 2),
		Build: func(s *nn.Scope, _ nodes) node { return s.Constant(shape{2, 2}, 1, 2) },
	}, optest.Case{
		Name: "Scalar", Shape: shape{}, Want: values(-1),
		Build: func(s *nn.Scope, _ nodes) node { return s.Minus(s.Scalar(2), s.Scalar(3)) },
	}, optest.Case{
		Name: "Stop", Inputs: []optest.Input{optest.In(2, 3).Fixed()}, Want: unchanged,
		Build: func(s *nn.Scope, x nodes) node { return s.Stop(x[0]) },
	})
}

func lossRows() (rows []optest.Case) {
	for _, sh := range []shape{{3}, {1, 1}, {1, 3}, {2, 5, 19}, large} {
		last := len(sh) - 1
		rows = append(rows, optest.Case{
			Name: name("SquaredError", sh), Inputs: optest.Shapes(sh, sh), Shape: sh[:last],
			Build: func(s *nn.Scope, x nodes) node { return s.SquaredError(x[0], x[1]) },
			Want: func(x [][]float64) []float64 {
				squares := optest.Tabulate(shape{len(x[0])}, func(at []int) float64 {
					gap := x[0][at[0]] - x[1][at[0]]
					return gap * gap
				})
				return optest.Sum(squares, sh, last)
			},
		}, optest.Case{
			Name: name("Mistakes", sh), Shape: sh[:last],
			Inputs: []optest.Input{optest.In(sh...).Fixed(), optest.In(sh[:last]...).Of(float32(sh[last]-1), 0, 1).Fixed()},
			Build:  func(s *nn.Scope, x nodes) node { return s.Mistakes(x[0], x[1]) },
			Want: func(x [][]float64) []float64 {
				wrong := make([]float64, len(x[1]))
				for i, label := range x[1] {
					if row := x[0][i*sh[last]:][:sh[last]]; row[int(label)] < slices.Max(row) {
						wrong[i] = 1
					}
				}
				return wrong
			},
		}, optest.Case{
			Name: name("CrossEntropy", sh), Shape: sh[:last],
			Inputs: []optest.Input{optest.In(sh...), optest.In(sh[:last]...).Of(float32(sh[last]-1), 0, 1).Fixed()},
			Build:  func(s *nn.Scope, x nodes) node { return s.CrossEntropy(x[0], x[1]) },
			Want: func(x [][]float64) (y []float64) {
				p := optest.Softmax(x[0], sh, last)
				for i, label := range x[1] {
					y = append(y, -math.Log(p[i*sh[last]+int(label)]))
				}
				return y
			},
		})
	}
	return rows
}

func denseRows() (rows []optest.Case) {
	for _, c := range []struct {
		lead, widths shape
		units        int
	}{
		{shape{}, shape{3}, 2}, {shape{1}, shape{1}, 1}, {shape{1}, shape{19}, 7}, {shape{5}, shape{7}, 1}, {shape{3, 4}, shape{2, 17, 1}, 19},
		{shape{1}, shape{40}, 1100}, {shape{3}, shape{300, 5}, 129}, {shape{2, 3}, shape{9}, 300}, {shape{131}, shape{150, 3}, 67}, {shape{600}, shape{2}, 3},
	} {
		var inputs []optest.Input
		width, out := 0, append(slices.Clone(c.lead), c.units)
		for _, n := range c.widths {
			inputs, width = append(inputs, optest.In(append(slices.Clone(c.lead), n)...)), width+n
		}
		w, b := optest.In(width, c.units), optest.In(c.units)
		rows = append(rows, optest.Case{
			Name: name("Linear", c), Inputs: append([]optest.Input{w, b}, inputs...), Shape: out,
			Build: func(s *nn.Scope, x nodes) node { return s.Linear(x[0], x[1], x[2:]...) },
			Want: func(x [][]float64) []float64 {
				return optest.Linear(optest.Join(array.Size(c.lead), x[2:]...), x[0], x[1], c.units)
			},
		}, optest.Case{
			Name: name("Linear without a bias", c), Inputs: append([]optest.Input{w}, inputs...), Shape: out,
			Build: func(s *nn.Scope, x nodes) node { return s.Linear(x[0], nil, x[1:]...) },
			Want: func(x [][]float64) []float64 {
				return optest.Linear(optest.Join(array.Size(c.lead), x[1:]...), x[0], nil, c.units)
			},
		})
	}
	return append(rows, optest.Case{
		Name: "Dense", Inputs: optest.Shapes(shape{4, 3}), Shape: shape{4, 5},
		Build: func(s *nn.Scope, x nodes) node { return nn.Dense{Units: 5}.Apply(s, x[0]) },
		Want:  func(x [][]float64) []float64 { return optest.Linear(x[0], x[1], x[2], 5) },
	}, optest.Case{
		Name: "MLP", Inputs: optest.Shapes(shape{4, 3}), Shape: shape{4, 2},
		Build: func(s *nn.Scope, x nodes) node { return nn.MLP{Units: []int{19, 2}, Slope: 0.1}.Apply(s, x[0]) },
		Want: func(x [][]float64) []float64 {
			h := optest.Each(func(x float64) float64 { return max(x, 0.1*x) })([][]float64{optest.Linear(x[0], x[1], x[2], 19)})
			return optest.Linear(h, x[3], x[4], 2)
		},
	})
}

// under calls visit with each position of a window, and the pixel of the images that lies under it at the place at.
func under(images, window, at shape, stride, pad int, visit func(i, j, pixel int)) {
	for p := range optest.Indices(window) {
		if y, x := at[1]*stride+p[0]-pad, at[2]*stride+p[1]-pad; min(x, y) >= 0 && y < images[1] && x < images[2] {
			visit(p[0], p[1], optest.Offset(images, shape{at[0], y, x, 0}))
		}
	}
}

func windowRows() (rows []optest.Case) {
	places := func(images, window shape, stride, pad, channels int) shape {
		return shape{images[0], (images[1]+2*pad-window[0])/stride + 1, (images[2]+2*pad-window[1])/stride + 1, channels}
	}
	for _, c := range []struct {
		images, filters shape
		stride, pad     int
	}{
		{shape{1, 1, 1, 1}, shape{1, 1, 1, 1}, 1, 0}, {shape{1, 5, 7, 1}, shape{3, 2, 1, 19}, 1, 1}, {shape{3, 8, 7, 3}, shape{3, 3, 3, 5}, 2, 1},
		{shape{2, 4, 4, 9}, shape{1, 1, 9, 3}, 3, 0}, {shape{5, 9, 6, 9}, shape{3, 3, 9, 17}, 1, 1}, {shape{3, 8, 7, 8}, shape{5, 5, 8, 10}, 1, 2},
		{shape{1, 4, 4, 8}, shape{4, 4, 8, 8}, 1, 0},
	} {
		f := c.filters
		out := places(c.images, f, c.stride, c.pad, f[3])
		rows = append(rows, optest.Case{
			Name: name("Convolve", c), Inputs: optest.Shapes(c.images, f, f[3:]), Shape: out,
			Build: func(s *nn.Scope, x nodes) node { return s.Convolve(x[0], x[1], x[2], c.stride, c.pad) },
			Want: func(x [][]float64) []float64 {
				return optest.Tabulate(out, func(at []int) float64 {
					sum := x[2][at[3]]
					under(c.images, f[:2], at, c.stride, c.pad, func(i, j, pixel int) {
						for k := range f[2] {
							sum += x[0][pixel+k] * x[1][optest.Offset(f, shape{i, j, k, at[3]})]
						}
					})
					return sum
				})
			},
		})
	}
	for _, pool := range []nn.MaxPool{{Size: 1, Stride: 1}, {Size: 2, Stride: 2}, {Size: 3, Stride: 2, Pad: 1}} {
		for _, images := range []shape{{1, 2, 2, 1}, {3, 7, 6, 19}} {
			window := shape{pool.Size, pool.Size}
			out := places(images, window, pool.Stride, pool.Pad, images[3])
			rows = append(rows, optest.Case{
				Name: name("MaxPool", pool, images), Inputs: optest.Shapes(images), Shape: out,
				Build: func(s *nn.Scope, x nodes) node { return pool.Apply(s, x[0]) },
				Want: func(x [][]float64) []float64 {
					return optest.Tabulate(out, func(at []int) float64 {
						best := math.Inf(-1)
						under(images, window, at, pool.Stride, pool.Pad, func(_, _, pixel int) { best = max(best, x[0][pixel+at[3]]) })
						return best
					})
				},
			})
		}
	}
	return append(rows, optest.Case{
		Name: "Conv used twice", Inputs: optest.Shapes(shape{2, 5, 4, 8}), Shape: shape{2, 5, 4, 8},
		Build: func(s *nn.Scope, x nodes) node {
			conv := nn.Conv{Filters: 8, Size: 3, Pad: 1}
			return conv.Apply(s, s.Tanh(conv.Apply(s, x[0])))
		},
	})
}

func noiseRows() (rows []optest.Case) {
	for _, d := range distributions {
		for _, sh := range []shape{{}, {1, 1}, large} {
			rows = append(rows, optest.Case{
				Name: name(d.name, sh), Inputs: optest.Shapes(sh), Shape: sh,
				Build: func(s *nn.Scope, x nodes) node { return s.Mul(x[0], d.draw(s, sh...)) },
			})
		}
	}
	return rows
}

// compositeRows hold the graphs that the planner rewrites.
func compositeRows() (rows []optest.Case) {
	for _, sh := range []shape{{1, 1}, {2, 150}, {131, 35}} {
		rows = append(rows, optest.Case{
			Name: name("a layer at many steps", sh), Inputs: optest.Shapes(sh, shape{sh[0], 3}),
			Build: func(s *nn.Scope, x nodes) node {
				h := nodes{x[0]}
				for t := range 5 {
					h = append(h, s.Tanh(nn.Dense{Units: sh[1]}.Apply(s, h[t], x[1])))
				}
				return s.Stack(h...)
			},
		}, optest.Case{
			Name: name("a layer on two batch sizes", sh), Inputs: optest.Shapes(sh, shape{3, 2, sh[1]}),
			Build: func(s *nn.Scope, x nodes) node {
				d := nn.Dense{Units: 7}
				return s.Concat(0, d.Apply(s, x[0]), s.Reshape(d.Apply(s, x[1]), 6, 7))
			},
		}, optest.Case{
			Name: name("a sum of products, one used twice", sh), Inputs: optest.Shapes(sh, shape{sh[0], 5}, shape{sh[1], 9}, shape{5, 9}, shape{5, 9}),
			Build: func(s *nn.Scope, x nodes) node {
				twice := s.Linear(x[2], nil, x[0])
				return s.Add(twice, s.Linear(x[3], nil, x[1]), s.Linear(x[4], nil, x[1]), twice)
			},
		}, optest.Case{
			Name: name("mixed with stock nodes", sh), Inputs: optest.Shapes(sh),
			Build: func(s *nn.Scope, x nodes) node {
				h := s.Check(gorgonia.Tanh(nn.Dense{Units: sh[1]}.Apply(s, x[0])))
				h = s.Check(gorgonia.HadamardProd(s.Sigmoid(h), x[0]))
				return s.Mul(s.Check(gorgonia.Mean(h)), h)
			},
		})
	}
	return rows
}
