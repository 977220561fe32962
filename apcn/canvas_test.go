package apcn_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/apcn"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
)

var estimators = []apcn.Estimator{apcn.Reinforce, apcn.Critic, apcn.LeaveOneOut, apcn.Pathwise}

// drawing returns a curious network with a level for each number of steps.
func drawing(steps ...int) apcn.Network {
	n := tiny(steps...)
	n.Policy, n.Canvas = apcn.Curious, &apcn.Canvas{Margin: 1, Part: []int{5}, Whole: []int{4}}
	return n
}

// objective returns the losses of a training step in which each of the images has the rollouts that [apcn.LeaveOneOut] needs.
func objective(s *nn.Scope, net apcn.Network, images *node, sigma float64) apcn.Losses {
	images = rl.Repeat(s, images, apcn.Rollouts)
	return net.Losses(s, net.Unroll(s, images, apcn.Pass{Noise: s.Scalar(sigma)}), apcn.Reconstruction{Images: images})
}

func TestEveryCanvasParameterLearns(t *testing.T) {
	variants := map[string]func(n *apcn.Network){
		"relative":   func(n *apcn.Network) { n.Policy, n.Relative, n.Joint = apcn.Learned, true, true },
		"encoder":    func(n *apcn.Network) { n.Encoder = []int{3} },
		"parts only": func(n *apcn.Network) { n.Canvas.Whole = nil },
		"deeper decoders": func(n *apcn.Network) {
			n.Policy, n.Canvas.Part, n.Canvas.Whole = apcn.Learned, []int{5, 3}, []int{4, 2}
		},
	}
	for _, policy := range []apcn.Policy{apcn.Curious, apcn.Tiling, apcn.Random} {
		variants[string(policy)] = func(n *apcn.Network) { n.Policy = policy }
	}
	for _, policy := range []apcn.Policy{apcn.Learned, apcn.Fixed} {
		for _, estimator := range estimators {
			variants[fmt.Sprint(policy, " ", estimator)] = func(n *apcn.Network) { n.Policy, n.Estimator = policy, estimator }
		}
	}
	for name, change := range variants {
		for _, steps := range [][]int{{2}, {2, 2}, {2, 1, 2}} {
			t.Run(fmt.Sprint(name, steps), func(t *testing.T) {
				s, net := graphtest.Scope(), drawing(steps...)
				change(&net)
				grads := graphtest.Gradients(t, s, objective(s, net, pictures(s).Node, 0.3).Total(s, everything), s.Nodes()...)
				graphtest.Finite(t, "gradient", grads...)
				for i, n := range s.Nodes() {
					idle := net.Policy == apcn.Tiling && strings.Contains(n.Name(), "/offset") ||
						net.Policy != apcn.Curious && strings.Contains(n.Name(), "/doubt/")
					require.Equal(t, idle, graphtest.Zero(grads[i]), n.Name())
				}
			})
		}
	}
}

func TestCanvasAsAnOp(t *testing.T) {
	optest.Run(t, optest.Case{
		Inputs: []optest.Input{optest.In(batch, height, width, channels).Between(0, 1).Fixed()}, Surrogate: true, Tolerance: 1e-3,
		Build: func(s *nn.Scope, x nodes) *node { return objective(s, drawing(2, 2), x[0], 0.1).Total(s, everything) },
	})
}

// footprint returns the pixels (B, H, W) that lie within a margin of a look, which must be on whole pixels and inside the image.
func footprint(t *testing.T, s *nn.Scope, step *apcn.Step, margin float32) (inside []bool) {
	t.Helper()
	for centre := range slices.Chunk(graphtest.Run(t, s, step.Frame.Centre)[0], 2) {
		box := step.Frame.Box(centre[0], centre[1], height, width)
		left, top := float32(math.Round(float64(box.Left))), float32(math.Round(float64(box.Top)))
		require.InDeltaSlice(t, []float32{left, top}, []float32{box.Left, box.Top}, 1e-4)
		require.True(t, min(left, top) >= 0 && left+box.Width < width+0.5 && top+box.Height < height+0.5, box)
		for p := range optest.Indices([]int{height, width}) {
			x, y := float32(p[1])+0.5-left, float32(p[0])+0.5-top
			inside = append(inside, min(x, y) > -margin && x < box.Width+margin && y < box.Height+margin)
		}
	}
	return inside
}

func TestAGlimpseDrawsOnlyOnUnseenPixelsNearIt(t *testing.T) {
	for _, policy := range append([]apcn.Policy{apcn.Curious}, policies...) {
		for _, steps := range [][]int{{3}, {2, 2}, {2, 1, 2}} {
			t.Run(fmt.Sprint(policy, steps), func(t *testing.T) {
				s, net := graphtest.Scope(), drawing(steps...)
				net.Policy, net.Canvas.Whole = policy, nil
				trace := net.Unroll(s, pictures(s).Node, exploring(s))
				picture, seen := make([]float32, batch*height*width*channels), make([]bool, batch*height*width)
				for _, step := range append([]*apcn.Step{trace.First}, trace.Glimpses()...) {
					under, near := footprint(t, s, step, 0), footprint(t, s, step, 1)
					after := graphtest.Run(t, s, step.Drawing.Picture, step.Drawing.Unseen)
					for p := range seen {
						require.Equal(t, near[p] && !seen[p], after[0][p*channels] != picture[p*channels], "pixel %d", p)
						seen[p] = seen[p] || under[p]
						require.Equal(t, seen[p], after[1][p] == 0, "pixel %d", p)
					}
					picture = after[0]
				}
			})
		}
	}
}

func TestCuriosityLooksWhereTheDoubtIsGreatest(t *testing.T) {
	for _, steps := range [][]int{{1}, {1, 1}, {1, 1, 1}} {
		s := graphtest.Scope()
		doubt, spots := s.Input("doubt", batch, height, width, 1), [batch][2]int{{0, 0}, {8, 2}, {1, 7}}
		nn.Values(-20)(doubt.Data, 0)
		var want []bool
		for p := range optest.Indices([]int{batch, height, width}) {
			x, y := p[2]-spots[p[0]][0], p[1]-spots[p[0]][1]
			doubted := min(x, y) >= 0 && max(x, y) < 2
			if want = append(want, doubted); doubted {
				doubt.Data[len(want)-1] = 0
			}
			if p[1]/2 == 2 && p[2]/2 == 2 {
				doubt.Data[len(want)-1] = 20 // of no account, since the initial glimpse has been there
			}
		}
		trace := drawing(steps...).Unroll(s, pictures(s).Node, apcn.Pass{
			First: s.Constant([]int{batch, 2}, 0, 0.1),
			Edit: func(_ int, m apcn.Memory) apcn.Memory {
				m.Doubt = doubt.Node
				return m
			},
		})
		require.Equal(t, want, footprint(t, s, trace.Glimpses()[0], 0), "%d levels", len(steps))
	}
}

// The test restates the two losses of a canvas on the values of a trace.
func TestCanvasLosses(t *testing.T) {
	s, net := graphtest.Scope(), drawing(2, 2)
	images := pictures(s)
	trace := net.Unroll(s, images.Node, exploring(s))
	var reference, doubt, final float64
	for _, step := range slices.Concat([]*apcn.Step{trace.First}, trace.Glimpses(), trace.Steps) {
		d := graphtest.Run(t, s, step.Drawing.Picture, step.Drawing.Doubt, step.Drawing.Unseen)
		final = 0
		for p, logit := range optest.Wide(d[1]) {
			var miss float64
			for c := p * channels; c < (p+1)*channels; c++ {
				miss += math.Pow(float64(max(0, min(1, d[0][c]))-images.Data[c]), 2)
			}
			final += miss / batch
			doubt += float64(d[2][p]) * (math.Log1p(math.Exp(logit)) - miss/channels*logit) / batch
		}
		reference += final
	}
	l := net.Losses(s, trace, apcn.Reconstruction{Images: images.Node})
	optest.Close(t, []float64{reference, doubt, final}, slices.Concat(graphtest.Run(t, s, l.Reference, l.Policy, l.Final)...), 1e-4, "the losses")
}

func TestRelativeLocationsAreMoves(t *testing.T) {
	s, net := graphtest.Scope(), tiny(3)
	net.Relative, net.Offsets = true, false
	trace := net.Unroll(s, pictures(s).Node, apcn.Pass{First: s.Constant([]int{batch, 2}, -0.5, 0.25)})
	where := s.Sub("level0/policy/where").Nodes()
	clear(nn.Floats(where[0]))
	copy(nn.Floats(where[1]), []float32{0.25, -0.125})
	for i, step := range trace.Steps {
		require.Equal(t, []float32{-0.25 + 0.25*float32(i), 0.125 - 0.125*float32(i)}, graphtest.Run(t, s, step.Location)[0][:2])
	}
}

func TestScalesAndEncoder(t *testing.T) {
	net := tiny(2)
	net.Scales, net.Encoder, net.Estimator, net.Joint, net.ReadState = []float64{1, 2}, []int{3}, apcn.Pathwise, true, true
	net.Slope, net.Cell.Slope = 1, 1
	optest.Run(t, optest.Case{ // no cut is left, so finite differences reach every parameter
		Inputs: []optest.Input{optest.In(batch, 6, 8, channels).Between(0, 1).Fixed()}, Shape: []int{batch, 6},
		Build: func(s *nn.Scope, x nodes) *node {
			trace := net.Unroll(s, x[0], exploring(s))
			require.EqualValues(t, []int{batch, 2, 2, 2 * channels}, trace.First.Frame.Pixels.Shape())
			return s.Add(trace.Last.State, trace.Last.Action)
		},
	})
}

// With one level, each return reaches the end of the parse, so all four estimate the gradient of the expected final loss.
func TestEstimatorsAgree(t *testing.T) {
	gradient := func(estimator apcn.Estimator) []float32 {
		s, net := graphtest.Scope(), tiny(2)
		net.Policy, net.Estimator, net.ReadState = apcn.Fixed, estimator, true
		images := s.Broadcast(graphtest.Noise(s, "image", 0, 1, 1, 4, 4, 1).Node, 20000, 4, 4, 1)
		loss := objective(s, net, images, 0.3).Total(s, apcn.Weights{Policy: 1, Final: 1})
		offsets := slices.DeleteFunc(s.Nodes(), func(n *node) bool { return !strings.Contains(n.Name(), "/offset") })
		return slices.Concat(graphtest.Gradients(t, s, loss, offsets...)...)
	}
	want := gradient(apcn.Pathwise)
	require.False(t, graphtest.Zero(want))
	for _, estimator := range estimators[:3] {
		optest.Close(t, want, gradient(estimator), 0.1, fmt.Sprintf("the gradient by %q", estimator))
	}
}

func TestCanvasMistakes(t *testing.T) {
	type zeros = func(...int) *node
	with := func(change func(*apcn.Network)) func(*nn.Scope, zeros) {
		return func(s *nn.Scope, _ zeros) {
			net := drawing(2, 2)
			change(&net)
			objective(s, net, pictures(s).Node, 0.1)
		}
	}
	editing := func(edit func(m *apcn.Memory, in zeros)) func(*nn.Scope, zeros) {
		return func(s *nn.Scope, in zeros) {
			drawing(2, 2).Unroll(s, pictures(s).Node, apcn.Pass{Edit: func(_ int, m apcn.Memory) apcn.Memory {
				edit(&m, in)
				return m
			}})
		}
	}
	graphtest.Mistakes{
		"Margin is -1":                  with(func(n *apcn.Network) { n.Canvas.Margin = -1 }),
		"Margin is 2147483647":          with(func(n *apcn.Network) { n.Canvas.Margin = math.MaxInt32 }),
		"more than the limit of":        with(func(n *apcn.Network) { n.Canvas.Margin = 1 << 13 }),
		"Part is []":                    with(func(n *apcn.Network) { n.Canvas.Part = nil }),
		"Whole [4 0]":                   with(func(n *apcn.Network) { n.Canvas.Whole = []int{4, 0} }),
		"Halt is NaN":                   with(func(n *apcn.Network) { n.Canvas.Halt = math.NaN() }),
		"Halt is 1,":                    with(func(n *apcn.Network) { n.Canvas.Halt = 1 }),
		`halting needs "curious"`:       with(func(n *apcn.Network) { n.Canvas.Halt, n.Policy = 0.1, apcn.Random }),
		"at one sample a pixel":         with(func(n *apcn.Network) { n.Scales = []float64{1, 2} }),
		"Pass.Edit: Picture is nil":     editing(func(m *apcn.Memory, _ zeros) { m.Drawing = apcn.Drawing{} }),
		"Edit: Unseen has shape (3, 9)": editing(func(m *apcn.Memory, in zeros) { m.Unseen = in(3, 9) }),

		"is nil": func(s *nn.Scope, _ zeros) {
			drawing(2, 2).Unroll(s, pictures(s).Node, apcn.Pass{Layers: func(*nn.Scope, int, bool, ...*node) *node { return nil }})
		},
		"at least 2 rollouts": func(s *nn.Scope, _ zeros) {
			net := tiny(2)
			net.Estimator = apcn.LeaveOneOut
			net.Losses(s, net.Unroll(s, pictures(s).Node, exploring(s)), classes(s))
		},
		"not one of this network": func(s *nn.Scope, _ zeros) {
			drawing(2).Losses(s, tiny(2).Unroll(s, pictures(s).Node, apcn.Pass{}), classes(s))
		},
		"not a glimpse of this network": func(s *nn.Scope, _ zeros) {
			tiny(2).Final(s, drawing(2).Unroll(s, pictures(s).Node, apcn.Pass{}), classes(s))
		},
		"the trace is empty": func(s *nn.Scope, _ zeros) { tiny(2).Final(s, apcn.Trace{}, classes(s)) },
	}.Check(t)
}
