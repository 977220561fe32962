package glimpse_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
)

// centre returns the location of a run of pixels on an axis of the given size.
func centre(first float32, pixels, size int) float32 {
	return (2*first+float32(pixels))/float32(size) - 1
}

// The sensor's matrix is read off from images of one lit pixel, and the writer's from patches of one.
func TestWriterIsTheSensorsTranspose(t *testing.T) {
	const height, width, rows, cols = 6, 7, 3, 4
	for name, corner := range map[string][2]float32{
		"whole pixels": {2, 1}, "whole pixels at the corner": {3, 3}, "whole pixels across the top left": {-2, -1},
		"whole pixels across the bottom right": {5, 4}, "fractional": {1.3, 0.6}, "fractional in x": {1.5, 2},
		"fractional across edges": {-0.7, 4.2}, "outside": {9, 0},
	} {
		for _, c := range []struct {
			channels int
			scale    float64
		}{{1, 1}, {3, 1}, {3, 1.5}} {
			s := graphtest.Scope()
			basis := func(name string, shape ...int) (units, where *gorgonia.Node) {
				n := shape[0] * shape[1] * shape[2]
				in := s.Input(name, append([]int{n}, shape...)...)
				for i := range n {
					in.Data[i*n+i] = 1
				}
				return in.Node, s.Constant([]int{n, 2}, centre(corner[0], cols, width), centre(corner[1], rows, height))
			}
			images, where := basis("images", height, width, c.channels)
			read := glimpse.Sensor{Size: rows, Width: cols, Scales: []float64{c.scale}}.At(s, images, where)
			patches, where := basis("patches", rows, cols, c.channels)
			written := glimpse.Writer{Height: height, Width: width, Scale: c.scale}.At(s, patches, where)
			matrices := graphtest.Run(t, s, s.Transpose(s.Flatten(read)), written)
			require.InDeltaSlice(t, matrices[0], matrices[1], 1e-6, "%s, %+v", name, c)
			require.Equal(t, name == "outside", graphtest.Zero(matrices[1]), "%s, %+v", name, c)
		}
	}
}

func TestWriterGradients(t *testing.T) {
	for _, c := range []struct {
		patches []int
		scale   float64
	}{{[]int{1, 1, 1, 1}, 0}, {[]int{9, 3, 4, 3}, 0}, {[]int{5, 2, 19, 1}, 0.5}} {
		optest.Run(t, optest.Case{
			Name: fmt.Sprint(c), Inputs: optest.Shapes(c.patches, []int{c.patches[0], 2}), Shape: []int{c.patches[0], 6, 9, c.patches[3]},
			Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node {
				return glimpse.Writer{Height: 6, Width: 9, Scale: c.scale}.At(s, x[0], x[1])
			},
		})
	}
}

// Finite differences are central, so they agree with the gradient at a kink only if that is the mean of its sides.
func TestSlopeOnWholePixelsIsCentral(t *testing.T) {
	var corners []float32
	for _, c := range [][2]float32{{2, 1}, {0, 0}, {5, 3}, {-1, 4}} {
		corners = append(corners, centre(c[0], 3, 8), centre(c[1], 3, 6))
	}
	where := optest.In(4, 2).Of(corners...)
	optest.Run(t, optest.Case{
		Name: "Sensor", Inputs: []optest.Input{optest.In(4, 6, 8, 3), where},
		Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node { return glimpse.Sensor{Size: 3}.At(s, x[0], x[1]) },
	}, optest.Case{
		Name: "Writer", Inputs: []optest.Input{optest.In(4, 3, 3, 3), where},
		Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node {
			return glimpse.Writer{Height: 6, Width: 8}.At(s, x[0], x[1])
		},
	})
}

func TestPeak(t *testing.T) {
	for _, c := range [][4]int{{1, 1, 1, 1}, {3, 5, 9, 1}, {3, 9, 5, 5}, {4, 8, 11, 2}, {70, 12, 21, 4}, {5, 28, 28, 7}, {2, 20, 35, 9}} {
		batch, height, width, side := c[0], c[1], c[2], c[3]
		optest.Run(t, optest.Case{
			Name: fmt.Sprint(c), Inputs: []optest.Input{optest.In(batch, height, width, 1).Fixed()}, Shape: []int{batch, 2},
			Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node { return glimpse.Peak(s, x[0], side) },
			Want: func(x [][]float64) (where []float64) {
				across := width - side + 1
				for image := range slices.Chunk(x[0], height*width) {
					sums := optest.Tabulate([]int{height - side + 1, across}, func(corner []int) (sum float64) {
						for p := range optest.Indices([]int{side, side}) {
							sum += image[(corner[0]+p[0])*width+corner[1]+p[1]]
						}
						return sum
					})
					best := slices.Index(sums, slices.Max(sums))
					where = append(where, float64(centre(float32(best%across), side, width)), float64(centre(float32(best/across), side, height)))
				}
				return where
			},
		})
	}
	s := graphtest.Scope()
	ties := s.Constant([]int{1, 2, 4, 1}, 0, 0, 1, 1, 1, 0, 0, 1)
	require.Equal(t, []float32{0.25, -0.5}, graphtest.Run(t, s, glimpse.Peak(s, ties, 1))[0], "the first of equals")
}

func TestSnap(t *testing.T) {
	const batch = 200
	for _, c := range [][3]int{{9, 10, 3}, {28, 28, 7}, {7, 61, 7}, {105, 33, 4}} {
		height, width, side := c[0], c[1], c[2]
		s, sensor := graphtest.Scope(), glimpse.Sensor{Size: side}
		images, where := graphtest.Noise(s, "images", 0, 1, batch, height, width, 1), graphtest.Noise(s, "where", -1.3, 1.3, batch, 2)
		whole := glimpse.Whole(s, images.Node)
		snapped := whole.Snap(s, sensor, where.Node)
		values := graphtest.Run(t, s, snapped, whole.Look(s, sensor, snapped).Pixels)
		for i := range batch {
			var corner [2]int
			for axis, size := range []int{width, height} {
				first := func(location float32) float64 { return (float64(location+1)*float64(size) - float64(side)) / 2 }
				corner[axis] = int(first(values[0][2*i+axis]) + 0.5)
				require.InDelta(t, max(0, min(float64(size-side), first(where.Data[2*i+axis]))), corner[axis], 0.501, "the nearest place inside")
			}
			for y := range side {
				require.Equal(t, images.Data[(i*height+corner[1]+y)*width+corner[0]:][:side], values[1][(i*side+y)*side:][:side], "a copy, with no blur")
			}
		}
		require.Equal(t, slices.Repeat([]float32{1}, 2*batch), graphtest.Gradients(t, s, snapped, where.Node)[0])
	}
}

func TestAverage(t *testing.T) {
	sensor, images, shape := glimpse.Sensor{Size: 2, Width: 4, Scales: []float64{1, 3}, Average: true}, []int{3, 6, 12, 2}, []int{3, 2, 4, 4}
	build := func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node { return sensor.At(s, x[0], x[1]) }
	optest.Run(t, optest.Case{Name: "anywhere", Inputs: optest.Shapes(images, []int{3, 2}), Build: build}, optest.Case{
		Name: "at the centre", Inputs: []optest.Input{optest.In(images...), optest.In(3, 2).Of(0).Fixed()}, Build: build, Shape: shape,
		Want: func(x [][]float64) []float64 {
			return optest.Tabulate(shape, func(at []int) (mean float64) {
				pixel := func(y, col int) float64 { return x[0][optest.Offset(images, []int{at[0], y, col, at[3] % 2})] }
				if at[3] < 2 {
					return pixel(2+at[1], 4+at[2])
				}
				for p := range optest.Indices([]int{3, 3}) {
					mean += pixel(3*at[1]+p[0], 3*at[2]+p[1]) / 9
				}
				return mean
			})
		},
	})
}
