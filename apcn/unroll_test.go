package apcn_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/apcn"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
)

func TestTraceNestsItsLevels(t *testing.T) {
	for _, steps := range [][]int{{4}, {2, 3}, {3, 1, 2}} {
		s, net := graphtest.Scope(), tiny(steps...)
		trace, count := net.Unroll(s, pictures(s).Node, apcn.Pass{}), 1
		require.NoError(t, s.Err())
		require.Len(t, trace.Levels(), len(steps))
		for i, level := range trace.Levels() {
			count *= steps[i]
			require.Len(t, level, count)
			for _, step := range level {
				require.EqualValues(t, []int{batch, net.Levels[i].Size, net.Levels[i].Size, channels}, step.Frame.Pixels.Shape())
				require.EqualValues(t, []int{batch, 2 * 2 * channels}, step.Predicted.Shape())
				require.Equal(t, step.Predicted.Shape(), step.Target.Shape())
			}
		}
		require.Equal(t, count, net.Glimpses())
		for _, step := range append(trace.Glimpses(), trace.First) {
			require.Len(t, step.Vectors, len(steps))
			for i, v := range step.Vectors {
				require.EqualValues(t, []int{batch, net.Levels[i].Units}, v.State.Shape())
				require.Equal(t, v.State.Shape(), v.Action.Shape())
			}
		}
	}
}

func TestAFramesTargetIsItsDownsampledSelf(t *testing.T) {
	s := graphtest.Scope()
	step := tiny(1, 1).Unroll(s, pictures(s).Node, apcn.Pass{}).Steps[0]
	values := graphtest.Run(t, s, step.Target, s.Mean(s.Reshape(step.Frame.Pixels, batch, 2, 2, 2, 2, channels), 2, 4))
	optest.Close(t, values[1], values[0], 1e-5, "the target")
}

func TestPolicies(t *testing.T) {
	for policy, want := range map[apcn.Policy]struct{ learns, sameForAll bool }{
		apcn.Learned: {true, false}, apcn.Fixed: {true, true}, apcn.Tiling: {false, true}, apcn.Random: {false, false},
	} {
		t.Run(string(policy), func(t *testing.T) {
			s, net := graphtest.Scope(), tiny(3, 2)
			net.Policy = policy
			images := pictures(s).Node
			for _, step := range slices.Concat(net.Unroll(s, images, exploring(s)).Levels()...) {
				values := graphtest.Run(t, s, step.Mean, step.Location)
				require.Equal(t, want.learns, step.LogProb != nil)
				require.Equal(t, want.learns, !slices.Equal(values[0], values[1]), "exploration")
				require.Equal(t, want.sameForAll, slices.Equal(values[0][:2], values[0][2:4]))
				for i, l := range values[0] {
					require.LessOrEqual(t, math.Abs(float64(l)), step.Limit[i%2]+0.1)
				}
			}
			for _, step := range net.Unroll(s, images, apcn.Pass{}).Glimpses() {
				values := graphtest.Run(t, s, step.Mean, step.Location)
				require.Equal(t, values[0], values[1], "evaluation has no noise")
			}
		})
	}
}

func TestTilingCoversTheImage(t *testing.T) {
	s, net := graphtest.Scope(), tiny(4, 4)
	net.Policy = apcn.Tiling
	images := graphtest.Noise(s, "images", 0, 1, 1, 8, 8, 1)
	var seen nodes
	for _, step := range net.Unroll(s, images.Node, apcn.Pass{}).Glimpses() {
		seen = append(seen, step.Target)
	}
	require.ElementsMatch(t, images.Data, slices.Concat(graphtest.Run(t, s, seen...)...))
}

// answer builds a parse, and returns a function that runs it after adding 1 to the pixels that change picks.
func answer(t *testing.T, net apcn.Network, pass apcn.Pass) func(change func(sample, y, x int) bool) []float32 {
	t.Helper()
	s := graphtest.Scope()
	images := pictures(s)
	glimpses := net.Unroll(s, images.Node, pass).Glimpses()
	out := net.Answer(s, glimpses[len(glimpses)-1], apcn.Classification{Classes: 1})
	return func(change func(sample, y, x int) bool) []float32 {
		defer copy(images.Data, slices.Clone(images.Data))
		for i := range images.Data {
			if pixel := i / channels; change != nil && change(pixel/width/height, pixel/width%height, pixel%width) {
				images.Data[i]++
			}
		}
		return graphtest.Run(t, s, out)[0]
	}
}

func TestSamplesDoNotAffectEachOther(t *testing.T) {
	run := answer(t, tiny(2, 2, 2), apcn.Pass{})
	before, after := run(nil), run(func(sample, _, _ int) bool { return sample == 1 })
	require.Equal(t, []bool{true, false, true}, []bool{before[0] == after[0], before[1] == after[1], before[2] == after[2]})
}

func TestBlindStepsSeeNothing(t *testing.T) {
	beyondFirst := func(_, y, x int) bool { return y < 3 || y > 5 || x < 4 || x > 5 }
	for _, net := range []apcn.Network{tiny(3), tiny(3, 2)} {
		for seen := range 3 {
			run := answer(t, net, apcn.Pass{Blind: func(step int) bool { return step >= seen }})
			require.Equal(t, seen == 0, slices.Equal(run(nil), run(beyondFirst)), "%d levels, %d steps seen", len(net.Levels), seen)
		}
	}
}

func TestAGlimpseIsPredictedBeforeItIsSeen(t *testing.T) {
	s := graphtest.Scope()
	images, net := pictures(s).Node, tiny(2, 2)
	sighted := net.Unroll(s, images, apcn.Pass{}).Glimpses()
	blind := net.Unroll(s, images, apcn.Pass{Blind: func(step int) bool { return step == 1 }}).Glimpses()
	for i := range sighted {
		values := graphtest.Run(t, s, sighted[i].Predicted, blind[i].Predicted)
		require.Equal(t, i <= 2, slices.Equal(values[0], values[1]), "glimpse %d", i)
	}
}

func TestTheInitialGlimpse(t *testing.T) {
	s := graphtest.Scope()
	images, start := pictures(s).Node, apcn.RandomStart(s, batch)
	for where, pass := range map[*node]apcn.Pass{s.Constant([]int{batch, 2}): {}, start: {First: start}} {
		values := graphtest.Run(t, s, tiny(1, 1).Unroll(s, images, pass).First.Frame.Pixels, glimpse.Sensor{Size: 2}.At(s, images, where))
		require.Equal(t, values[1], values[0])
	}
	draws := graphtest.Run(t, s, apcn.RandomStart(s, 1000))[0]
	require.InDeltaSlice(t, []float32{-0.5, 0.5}, []float32{slices.Min(draws), slices.Max(draws)}, 0.01)
}

func TestGeneratedCell(t *testing.T) {
	const codes, units = 4, 5
	for _, cell := range []apcn.Cell{{}, {Slope: 0.1, Residual: true}} {
		optest.Run(t, optest.Case{
			Name: fmt.Sprint(cell), Inputs: []optest.Input{optest.In(batch, 2), optest.In(batch, units), optest.In(batch, 3)},
			Build: func(s *nn.Scope, x nodes) *node {
				f := apcn.Hypernetwork{Bottleneck: codes}.Apply(s, x[0]).Layer("update", nn.Dense{Units: units})
				return cell.Update(s, f, x[1], x[2])
			},
			Want: func(x [][]float64) (y []float64) {
				const size = (units + 3 + 1) * units
				layers, inputs := optest.Linear(optest.Linear(x[0], x[3], x[4], codes), x[5], x[6], size), optest.Join(batch, x[1], x[2])
				for i := range batch {
					layer := layers[i*size:][:size]
					y = append(y, optest.Linear(inputs[i*(units+3):][:units+3], layer[:size-units], layer[size-units:], units)...)
				}
				for i, v := range y {
					if y[i] = max(v, cell.Slope*v); cell.Residual {
						y[i] += x[1][i]
					}
				}
				return y
			},
		})
	}
}

func TestRandomBaseline(t *testing.T) {
	baseline := apcn.RandomBaseline{Glimpses: 4, Size: 3, Features: []int{6, 5}, Decoder: []int{4}}
	optest.Run(t, optest.Case{
		Inputs: []optest.Input{optest.In(batch, height, width, channels)}, Shape: []int{batch, 7},
		Build: func(s *nn.Scope, x nodes) *node {
			answers, _ := baseline.Apply(s, x[0], 7)
			return answers
		},
	})

	s := graphtest.Scope()
	_, trace := baseline.Apply(s, s.Constant([]int{50, height, width, 1}, 1), 7)
	require.Len(t, trace.Glimpses(), 4)
	places := map[float32]bool{}
	for _, step := range trace.Glimpses() {
		values := graphtest.Run(t, s, step.Frame.Pixels, step.Location)
		require.InDelta(t, 1, slices.Min(values[0]), 1e-5, "a glimpse stays inside the image")
		places[values[1][0]] = true
	}
	require.Len(t, places, 4)
}

func TestMistakes(t *testing.T) {
	type zeros = func(...int) *node
	fit := func(s *nn.Scope, net apcn.Network, images *node, pass apcn.Pass, task apcn.Task) {
		net.Losses(s, net.Unroll(s, images, pass), task).Total(s, everything)
	}
	with := func(change func(*apcn.Network)) func(*nn.Scope, zeros) {
		return func(s *nn.Scope, _ zeros) {
			net := tiny(2, 2)
			change(&net)
			fit(s, net, pictures(s).Node, exploring(s), classes(s))
		}
	}
	passing := func(pass func(in zeros) apcn.Pass) func(*nn.Scope, zeros) {
		return func(s *nn.Scope, in zeros) { fit(s, tiny(2, 2), pictures(s).Node, pass(in), classes(s)) }
	}
	solving := func(task func(in zeros) apcn.Task) func(*nn.Scope, zeros) {
		return func(s *nn.Scope, in zeros) { fit(s, tiny(2, 2), pictures(s).Node, apcn.Pass{}, task(in)) }
	}
	graphtest.Mistakes{
		"Levels is empty":                   with(func(n *apcn.Network) { n.Levels = nil }),
		"Levels[1] is {Steps:0":             with(func(n *apcn.Network) { n.Levels[1].Steps = 0 }),
		"5 × 5 pixels, more than the 4 × 4": with(func(n *apcn.Network) { n.Levels[1].Size = 5 }),
		"more than images of shape":         with(func(n *apcn.Network) { n.Levels[0].Size = 10 }),
		"limit of 1024 glimpses":            with(func(n *apcn.Network) { n.Levels[1].Steps = math.MaxInt }),
		"more than the limit of":            with(func(n *apcn.Network) { n.Levels[1].Units = math.MaxInt32 }),
		"Option is 0":                       with(func(n *apcn.Network) { n.Option = 0 }),
		`Policy is "greedy"`:                with(func(n *apcn.Network) { n.Policy = "greedy" }),
		"decoder/0: Dense: Units is [0]":    with(func(n *apcn.Network) { n.Decoder = []int{0} }),
		"hyper/0: Dense: Units is [-1]":     with(func(n *apcn.Network) { n.Hyper.Hidden = []int{-1} }),
		`Estimator is "guess"`:              with(func(n *apcn.Network) { n.Estimator = "guess" }),
		"needs a Canvas":                    with(func(n *apcn.Network) { n.Policy = apcn.Curious }),
		"Encoder is [0]":                    with(func(n *apcn.Network) { n.Encoder = []int{0} }),
		"Encoder is [2 2]":                  with(func(n *apcn.Network) { n.Encoder = []int{2, 2} }),
		"Scales is [1 -2]":                  with(func(n *apcn.Network) { n.Scales = []float64{1, -2} }),
		"and 3 does not":                    with(func(n *apcn.Network) { n.Scales = []float64{1, 3} }),
		"slope is -1":                       with(func(n *apcn.Network) { n.Cell.Slope = -1 }),

		"Pass.First has shape (1, 2), want (3, 2)": passing(func(in zeros) apcn.Pass { return apcn.Pass{First: in(1, 2)} }),
		"Sigma has shape (2), want ()":             passing(func(in zeros) apcn.Pass { return apcn.Pass{Noise: in(2)} }),
		"is nil": passing(func(zeros) apcn.Pass {
			return apcn.Pass{Edit: func(int, apcn.Memory) (none apcn.Memory) { return none }}
		}),

		"the task is nil":                solving(func(zeros) apcn.Task { return nil }),
		"labels is nil":                  solving(func(zeros) apcn.Task { return apcn.Classification{Classes: 2} }),
		"labels has shape (4), want (3)": solving(func(in zeros) apcn.Task { return apcn.Classification{Classes: 2, Labels: in(4)} }),
		"Units is [0]":                   solving(func(zeros) apcn.Task { return apcn.Reconstruction{} }),

		"images is nil":           func(s *nn.Scope, _ zeros) { fit(s, tiny(2), nil, apcn.Pass{}, classes(s)) },
		"images has shape (3, 9)": func(s *nn.Scope, in zeros) { fit(s, tiny(2), in(3, 9), apcn.Pass{}, classes(s)) },
		"not one of this network": func(s *nn.Scope, _ zeros) {
			tiny(2).Losses(s, tiny(2, 2).Unroll(s, pictures(s).Node, apcn.Pass{}), classes(s))
		},
		"not a glimpse":    func(s *nn.Scope, _ zeros) { tiny(2).Answer(s, nil, classes(s)) },
		"Glimpses is 0":    func(s *nn.Scope, _ zeros) { apcn.RandomBaseline{}.Apply(s, pictures(s).Node, 3) },
		"Units is empty":   func(s *nn.Scope, _ zeros) { apcn.RandomBaseline{Glimpses: 1, Size: 2}.Apply(s, pictures(s).Node, 3) },
		"(Size, Width) is": func(s *nn.Scope, _ zeros) { apcn.RandomBaseline{Glimpses: 1}.Apply(s, pictures(s).Node, 3) },
	}.Check(t)
}
