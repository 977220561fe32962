package glimpse_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/fixtures"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
)

func TestSensorMatchesGridSample(t *testing.T) {
	fixtures.Check(t, "sensor", 2e-5, func(s *nn.Scope, a fixtures.Args) *gorgonia.Node {
		return glimpse.Sensor{Size: int(a.Settings[0]), Width: int(a.Settings[1]), Scales: a.Settings[2:]}.At(s, a.X[0], a.X[1])
	})
}

func TestOps(t *testing.T) {
	limit := [2]float64{0.75, 0.25}
	optest.Run(t, optest.Case{
		Name: "Sensor", Inputs: []optest.Input{optest.In(5, 6, 9, 3), optest.In(5, 2)}, Shape: []int{5, 3, 3, 6},
		Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node {
			return glimpse.Sensor{Size: 3, Scales: []float64{1, 2}}.At(s, x[0], x[1])
		},
	}, optest.Case{
		Name: "nested frames", Inputs: []optest.Input{optest.In(3, 9, 8, 1), optest.In(3, 2), optest.In(3, 2)}, Shape: []int{3, 8},
		Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node {
			part := glimpse.Whole(s, x[0]).Look(s, glimpse.Sensor{Size: 5}, x[1]).Look(s, glimpse.Sensor{Size: 2, Width: 3}, x[2])
			return s.Concat(1, s.Flatten(part.Pixels), part.Centre)
		},
	}, optest.Case{
		Name: "Penalty", Inputs: []optest.Input{optest.In(21, 2).Between(-1.5, 1.5)}, Shape: []int{21},
		Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node { return glimpse.Penalty(s, x[0], limit) },
		Want: func(x [][]float64) []float64 {
			y, leaky := make([]float64, 21), func(v float64) float64 { return max(v, 0.2*v) }
			for i, l := range x[0] {
				c := limit[i%2]
				high, low := leaky(l-c), leaky(-l-c)
				y[i/2] += high*high + low*low - 2*(0.2*c)*(0.2*c)
			}
			return y
		},
	})
}

// Each pixel holds its own position, which bilinear samples keep, so a look says where it was taken.
func TestFramesComposeToAbsolutePositions(t *testing.T) {
	const height, width = 30, 44
	s := graphtest.Scope()
	images := s.Input("images", 2, height, width, 2)
	for i := range len(images.Data) / 2 {
		images.Data[2*i], images.Data[2*i+1] = float32(i%width)+0.5, float32(i/width%height)+0.5
	}
	frame := glimpse.Whole(s, images.Node)
	for depth, sensor := range []glimpse.Sensor{
		{Size: 10, Width: 14, Scales: []float64{1.5}},
		{Size: 6},
		{Size: 2, Width: 3, Scales: []float64{0.5, 1}},
	} {
		frame = frame.Look(s, sensor, graphtest.Noise(s, "where"+string(rune('0'+depth)), -0.3, 0.3, 2, 2).Node)
		values, shape := graphtest.Run(t, s, frame.Pixels, frame.Centre), []int(frame.Pixels.Shape())
		for at := range optest.Indices(shape[:3]) {
			box := frame.Box(values[1][2*at[0]], values[1][2*at[0]+1], height, width)
			seen := values[0][optest.Offset(shape[:3], at)*shape[3]:]
			require.InDelta(t, box.Left+box.Width*(float32(at[2])+0.5)/float32(shape[2]), seen[0], 1e-4, "x of %v at depth %d", at, depth)
			require.InDelta(t, box.Top+box.Height*(float32(at[1])+0.5)/float32(shape[1]), seen[1], 1e-4, "y of %v at depth %d", at, depth)
		}
	}
}

func TestLimitTouchesTheEdge(t *testing.T) {
	s, sensor := graphtest.Scope(), glimpse.Sensor{Size: 2, Width: 3, Scales: []float64{2}}
	whole := glimpse.Whole(s, s.Constant([]int{1, 8, 24, 1}))
	limit := whole.Limit(sensor)
	require.Equal(t, [2]float64{0.75, 0.5}, limit)
	box := whole.Look(s, sensor, s.Constant([]int{1, 2})).Box(float32(limit[0]), float32(limit[1]), 8, 24)
	require.Equal(t, glimpse.Box{Left: 18, Top: 4, Width: 6, Height: 4}, box)
	require.Equal(t, [2]float64{0.5, 0}, whole.Limit(glimpse.Sensor{Size: 12}))
}

func TestWildLocations(t *testing.T) {
	s := graphtest.Scope()
	where := s.Constant([]int{3, 2}, 1e30, 0, 0, -1e30, float32(math.NaN()), 0)
	seen := graphtest.Run(t, s, glimpse.Sensor{Size: 1}.At(s, s.Constant([]int{3, 4, 4, 1}, 1), where))[0]
	require.Equal(t, []float32{0, 0}, seen[:2])
	require.True(t, math.IsNaN(float64(seen[2])), "a location that is not a number must not pass for a blank glimpse")
}

func TestAnywhereIsUniform(t *testing.T) {
	s, limit := graphtest.Scope(), [2]float64{0.8, 0.3}
	where := glimpse.Anywhere(s, 20000, limit)
	for axis, c := range limit {
		draws := graphtest.Run(t, s, s.Slice(where, 1, axis, axis+1))[0]
		mean, variance := graphtest.Moments(draws)
		require.InDelta(t, 0, mean, 0.02*c)
		require.InEpsilon(t, c*c/3, variance, 0.03)
		for _, x := range draws {
			require.LessOrEqual(t, max(x, -x), float32(c))
		}
	}
}

func TestTreeGlimpses(t *testing.T) {
	a, b, c := new(glimpse.Part), new(glimpse.Part), new(glimpse.Part)
	tree := glimpse.Tree{First: new(glimpse.Part), Parts: []*glimpse.Part{{Parts: []*glimpse.Part{{Parts: []*glimpse.Part{a}}, b}}, c}}
	leaves := tree.Glimpses()
	require.Len(t, leaves, 3)
	for i, want := range []*glimpse.Part{a, b, c} {
		require.Same(t, want, leaves[i])
	}
}

func TestMistakes(t *testing.T) {
	type zeros = func(...int) *gorgonia.Node
	three := glimpse.Sensor{Size: 3}
	look := func(sensor glimpse.Sensor) func(*nn.Scope, zeros) {
		return func(s *nn.Scope, in zeros) { glimpse.Whole(s, in(2, 5, 5, 1)).Look(s, sensor, in(2, 2)) }
	}
	graphtest.Mistakes{
		"(Size, Width) is [0 0]":  look(glimpse.Sensor{}),
		"(Size, Width) is [3 -1]": look(glimpse.Sensor{Size: 3, Width: -1}),
		"Scales is [1 0]":         look(glimpse.Sensor{Size: 3, Scales: []float64{1, 0}}),
		"Scales is [NaN]":         look(glimpse.Sensor{Size: 3, Scales: []float64{math.NaN()}}),
		"and 2 does not":          look(glimpse.Sensor{Size: 3, Scales: []float64{1, 2}, Average: true}),
		"and 0.5 does not":        look(glimpse.Sensor{Size: 3, Scales: []float64{0.5}, Average: true}),
		"and 1e+30 does not":      look(glimpse.Sensor{Size: 3, Scales: []float64{1e30}, Average: true}),

		"images has shape (2, 25), want (any, any, any, any)": func(s *nn.Scope, in zeros) { glimpse.Whole(s, in(2, 25)).Look(s, three, in(2, 2)) },
		"where has shape (3, 2), want (2, 2)":                 func(s *nn.Scope, in zeros) { three.At(s, in(2, 5, 5, 1), in(3, 2)) },
		"where is nil":                                        func(s *nn.Scope, in zeros) { glimpse.Whole(s, in(2, 5, 5, 1)).Look(s, three, nil) },
		"images is nil":                                       func(s *nn.Scope, in zeros) { glimpse.Frame{}.Look(s, three, in(2, 2)) },
		"Penalty: where has shape (2, 3), want (any, 2)":      func(s *nn.Scope, in zeros) { glimpse.Penalty(s, in(2, 3), [2]float64{}) },
		"limit is [1 -1]":                                     func(s *nn.Scope, in zeros) { glimpse.Penalty(s, in(2, 2), [2]float64{1, -1}) },
		"Writer: Scale is -1": func(s *nn.Scope, in zeros) {
			glimpse.Writer{Height: 5, Width: 5, Scale: -1}.At(s, in(2, 3, 3, 1), in(2, 2))
		},
		"(Height, Width) is [5 0]":          func(s *nn.Scope, in zeros) { glimpse.Writer{Height: 5}.At(s, in(2, 3, 3, 1), in(2, 2)) },
		"patches has shape (2, 9)":          func(s *nn.Scope, in zeros) { glimpse.Writer{Height: 5, Width: 5}.At(s, in(2, 9), in(2, 2)) },
		"Peak: side is 5, want 1 to 4":      func(s *nn.Scope, in zeros) { glimpse.Peak(s, in(2, 4, 6, 1), 5) },
		"Peak: side is 0":                   func(s *nn.Scope, in zeros) { glimpse.Peak(s, in(2, 4, 6, 1), 0) },
		"Peak: maps has shape (2, 4, 6, 3)": func(s *nn.Scope, in zeros) { glimpse.Peak(s, in(2, 4, 6, 3), 2) },
		"Snap: the frame is nil":            func(s *nn.Scope, in zeros) { glimpse.Frame{}.Snap(s, three, in(2, 2)) },
		"Snap: where has shape (2)":         func(s *nn.Scope, in zeros) { glimpse.Whole(s, in(2, 5, 5, 1)).Snap(s, three, in(2)) },
		"is [0 2]":                          func(s *nn.Scope, _ zeros) { glimpse.Anywhere(s, 0, [2]float64{1, 1}) },
	}.Check(t)
}
