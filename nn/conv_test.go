package nn_test

import (
	"fmt"
	"math"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/fixtures"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
)

// sliding is a window on images (B, H, W, C), with n outputs at each place.
type sliding struct {
	name                       string
	images                     []int
	rows, cols, n, stride, pad int
}

func (w sliding) filters() []int { return []int{w.rows, w.cols, w.images[3], w.n} }

func (w sliding) output() []int {
	return []int{w.images[0], (w.images[1]+2*w.pad-w.rows)/w.stride + 1, (w.images[2]+2*w.pad-w.cols)/w.stride + 1, w.n}
}

// each visits every place, and every cell of the window that lies on a pixel there.
func (w sliding) each(visit func(place, cell, pixel int)) {
	place, height, width := 0, w.images[1], w.images[2]
	for at := range optest.Indices(w.output()[:3]) {
		for cell := range w.rows * w.cols {
			if y, x := at[1]*w.stride-w.pad+cell/w.cols, at[2]*w.stride-w.pad+cell%w.cols; min(y, x) >= 0 && y < height && x < width {
				visit(place, cell, (at[0]*height+y)*width+x)
			}
		}
		place++
	}
}

// convolve is the definition of a convolution and of its gradients.
func (w sliding) convolve(x, filters, bias, dy []float32) (y, dx, dw, db []float64) {
	y, dx, dw, db = make([]float64, len(dy)), make([]float64, len(x)), make([]float64, len(filters)), make([]float64, w.n)
	for i := range y {
		y[i] = float64(bias[i%w.n])
		db[i%w.n] += float64(dy[i])
	}
	channels := w.images[3]
	w.each(func(place, cell, pixel int) {
		for c := range channels {
			for j := range w.n {
				out, in, weight := place*w.n+j, pixel*channels+c, (cell*channels+c)*w.n+j
				y[out] += float64(x[in]) * float64(filters[weight])
				dx[in] += float64(dy[out]) * float64(filters[weight])
				dw[weight] += float64(dy[out]) * float64(x[in])
			}
		}
	})
	return y, dx, dw, db
}

var convolutions = []sliding{
	{"one pixel", []int{1, 1, 1, 1}, 1, 1, 1, 1, 0},
	{"pointwise", []int{3, 4, 5, 17}, 1, 1, 19, 1, 0},
	{"window fills the image", []int{2, 5, 5, 3}, 5, 5, 4, 1, 0},
	{"window larger than the image", []int{2, 2, 3, 2}, 5, 5, 3, 1, 4},
	{"oblong window", []int{3, 7, 9, 2}, 2, 4, 5, 1, 1},
	{"stride leaves a margin", []int{5, 10, 12, 3}, 3, 3, 7, 2, 0},
	{"stride and padding", []int{3, 9, 8, 8}, 3, 3, 8, 2, 1},
	{"stride skips pixels", []int{2, 9, 11, 1}, 2, 2, 3, 3, 1},
	{"several bands", []int{3, 27, 23, 3}, 5, 5, 5, 1, 2},
	{"uneven groups of samples", []int{101, 4, 4, 2}, 3, 3, 3, 1, 0},
	{"Winograd one tile", []int{1, 8, 8, 8}, 3, 3, 8, 1, 0},
	{"Winograd 3 partial tiles", []int{3, 7, 14, 9}, 3, 3, 17, 1, 1},
	{"Winograd 4 partial tiles", []int{5, 9, 10, 8}, 4, 4, 9, 1, 0},
	{"Winograd 5 partial tiles", []int{7, 5, 10, 10}, 5, 5, 8, 1, 2},
	{"Winograd full padding", []int{2, 2, 3, 8}, 5, 5, 8, 1, 4},
	{"Winograd several bands", []int{2, 26, 30, 8}, 5, 5, 8, 1, 2},
	{"Winograd a band for each row", []int{1, 9, 200, 8}, 3, 3, 8, 1, 0},
	{"Winograd short last block", []int{99, 4, 4, 8}, 3, 3, 8, 1, 1},
}

func TestConvolveFollowsItsDefinition(t *testing.T) {
	for _, w := range convolutions {
		t.Run(w.name, func(t *testing.T) {
			s := graphtest.Scope()
			in := func(name string, shape ...int) nn.Input { return graphtest.Noise(s, name, -1, 1, shape...) }
			x, filters, bias, dy := in("x", w.images...), in("filters", w.filters()...), in("bias", w.n), in("dy", w.output()...)
			out := s.Convolve(x.Node, filters.Node, bias.Node, w.stride, w.pad)
			y, dx, dw, db := w.convolve(x.Data, filters.Data, bias.Data, dy.Data)
			optest.Close(t, y, graphtest.Run(t, s, out)[0], 2e-4, "the output")
			grads := graphtest.Gradients(t, s, s.Mul(out, dy.Node), x.Node, filters.Node, bias.Node)
			for i, want := range [][]float64{dx, dw, db} {
				optest.Close(t, want, grads[i], 2e-4, fmt.Sprint("gradient ", i))
			}
		})
	}
}

func TestConvolveAsAnOp(t *testing.T) {
	for _, w := range convolutions {
		optest.Run(t, optest.Case{
			Name: w.name, Inputs: optest.Shapes(w.images, w.filters()), Shape: w.output(),
			Surrogate: w.images[1]*w.images[2] > 200, // slow, and the definition checks every gradient
			Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node {
				return s.Convolve(x[0], x[1], nil, w.stride, w.pad)
			},
		})
	}
}

func TestConvAndPoolLayers(t *testing.T) {
	for _, channels := range []int{3, 8} {
		optest.Run(t, optest.Case{
			Name: fmt.Sprint(channels, " channels"), Inputs: []optest.Input{optest.In(3, 7, 6, channels)}, Shape: []int{3, 1, 1, 2},
			Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node {
				h := s.Tanh(nn.Conv{Filters: 9, Size: 3, Pad: 1}.Apply(s.Sub("a"), x[0]))
				return nn.Conv{Filters: 2, Size: 2, Stride: 2}.Apply(s.Sub("b"), nn.MaxPool{Size: 2}.Apply(s, h))
			},
		})
	}
}

func TestMaxPoolAsAnOp(t *testing.T) {
	for _, w := range []sliding{
		{"one pixel", []int{1, 1, 1, 1}, 1, 1, 1, 1, 0},
		{"a margin is left", []int{3, 7, 5, 19}, 2, 2, 19, 2, 0},
		{"overlapping and padded", []int{5, 8, 7, 3}, 3, 3, 3, 2, 1},
		{"stride 1", []int{2, 3, 4, 2}, 3, 3, 2, 1, 2},
		{"stride skips pixels", []int{37, 8, 9, 1}, 2, 2, 1, 3, 1},
		{"window larger than the image", []int{1, 2, 1, 2}, 5, 5, 2, 2, 2},
	} {
		optest.Run(t, optest.Case{
			// The values are negative, so that a border of zeros would win.
			Name: w.name, Inputs: []optest.Input{optest.In(w.images...).Between(-9, -1)}, Shape: w.output(),
			Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node {
				return nn.MaxPool{Size: w.rows, Stride: w.stride, Pad: w.pad}.Apply(s, x[0])
			},
			Want: func(x [][]float64) []float64 {
				y := optest.Tabulate(w.output(), func([]int) float64 { return math.Inf(-1) })
				w.each(func(place, _, pixel int) {
					for c := range w.n {
						y[place*w.n+c] = max(y[place*w.n+c], x[0][pixel*w.n+c])
					}
				})
				return y
			},
		})
	}
}

func TestConvAndPoolMatchPyTorch(t *testing.T) {
	fixtures.Check(t, "conv", 1e-5, func(s *nn.Scope, a fixtures.Args) *gorgonia.Node {
		return s.Convolve(a.X[0], a.X[1], a.X[2], int(a.Settings[0]), int(a.Settings[1]))
	})
	fixtures.Check(t, "pool", 1e-6, func(s *nn.Scope, a fixtures.Args) *gorgonia.Node {
		return nn.MaxPool{Size: int(a.Settings[0]), Stride: int(a.Settings[1]), Pad: int(a.Settings[2])}.Apply(s, a.X[0])
	})
}

func TestConvAndPoolMistakes(t *testing.T) {
	type zeros = func(...int) *gorgonia.Node
	graphtest.Mistakes{
		"Conv: images has shape (2, 5, 5), want (any, any, any, any)": func(s *nn.Scope, in zeros) { nn.Conv{Filters: 1, Size: 1}.Apply(s, in(2, 5, 5)) },
		"Conv: images is nil":                            func(s *nn.Scope, _ zeros) { nn.Conv{Filters: 1, Size: 1}.Apply(s, nil) },
		"parameter w is [3 3 1 0]":                       func(s *nn.Scope, in zeros) { nn.Conv{Size: 3}.Apply(s, in(2, 5, 5, 1)) },
		"(2, 5, 4, 1), too small for a window of (5, 5)": func(s *nn.Scope, in zeros) { nn.Conv{Filters: 1, Size: 5}.Apply(s, in(2, 5, 4, 1)) },
		"stride -1": func(s *nn.Scope, in zeros) { nn.Conv{Filters: 1, Size: 1, Stride: -1}.Apply(s, in(2, 5, 4, 1)) },
		"filters has shape (3, 3, 2, 4), want (3, 3, 1, 4)": func(s *nn.Scope, in zeros) { s.Convolve(in(2, 5, 5, 1), in(3, 3, 2, 4), nil, 1, 0) },
		"bias has shape (3), want (4)":                      func(s *nn.Scope, in zeros) { s.Convolve(in(2, 5, 5, 1), in(3, 3, 1, 4), in(3), 1, 0) },
		"filters is nil":                                    func(s *nn.Scope, in zeros) { s.Convolve(in(2, 5, 5, 1), nil, nil, 1, 0) },
		"MaxPool: the window is 0 × 0":                      func(s *nn.Scope, in zeros) { nn.MaxPool{}.Apply(s, in(2, 5, 5, 1)) },
		"less padding than window":                          func(s *nn.Scope, in zeros) { nn.MaxPool{Size: 2, Pad: 2}.Apply(s, in(2, 5, 5, 1)) },
	}.Check(t)
}
