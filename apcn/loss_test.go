package apcn_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/apcn"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
)

// owner names the subsystem that a parameter belongs to.
func owner(name string) string {
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case strings.HasPrefix(name, "task/"):
		return "task"
	case has("/baseline"):
		return "baseline"
	case has("/where/"), has("/offset"):
		return "location"
	case has("/state/"):
		return "state"
	case has("/action/option/"), has("/action/hyper/") && !has("/update/"):
		return "option" // which generates both the action network and the location network below
	case has("/action/"):
		return "action"
	}
	return name
}

// trained returns the owners of the parameters to which y sends a gradient.
func trained(t *testing.T, s *nn.Scope, y *node) (owners []string) {
	t.Helper()
	for i, grad := range graphtest.Gradients(t, s, y, s.Nodes()...) {
		if !graphtest.Zero(grad) {
			owners = append(owners, owner(s.Nodes()[i].Name()))
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

// Each missing cut would add an owner to one of these lists.
func TestGradientCuts(t *testing.T) {
	for _, c := range []struct {
		name      string
		term      apcn.Weights
		readState bool
		want      []string
	}{
		{"the state losses do not pass through a sampled location", apcn.Weights{Prediction: 1, Reference: 1}, false, []string{"state"}},
		{"the task passes neither into a state nor through a location", apcn.Weights{Task: 1, Final: 1}, false, []string{"action", "option", "task"}},
		{"REINFORCE passes neither into an action vector nor into its rewards", apcn.Weights{Policy: 1}, false, []string{"baseline", "location", "option"}},
		{"the edge penalty does not pass into an action vector", apcn.Weights{Edge: 1}, false, []string{"location", "option"}},
		{"a task that reads the states trains them", apcn.Weights{Task: 1}, true, []string{"state", "task"}},
	} {
		for _, steps := range [][]int{{3}, {2, 2}, {2, 1, 2}} {
			t.Run(fmt.Sprint(c.name, steps), func(t *testing.T) {
				s, net := graphtest.Scope(), tiny(steps...)
				net.ReadState = c.readState
				images := pictures(s).Node
				loss := net.Losses(s, net.Unroll(s, images, exploring(s)), apcn.Reconstruction{Images: images}).Total(s, c.term)
				want := slices.DeleteFunc(slices.Clone(c.want), func(o string) bool { return o == "option" && len(steps) == 1 })
				require.Equal(t, want, trained(t, s, loss))
			})
		}
	}
}

func TestNoGradientPassesFromAnOptionIntoItsActionVector(t *testing.T) {
	s := graphtest.Scope()
	state, action := graphtest.Noise(s, "state", 0, 1, batch, 6).Node, graphtest.Noise(s, "action", 0, 1, batch, 6).Node
	pass := apcn.Pass{Edit: func(int, apcn.Memory) apcn.Memory {
		return apcn.Memory{Vectors: apcn.Vectors{State: state, Action: action}}
	}}
	below := tiny(1, 2).Unroll(s, pictures(s).Node, pass).Glimpses()[1].Vectors[1]
	before := graphtest.Run(t, s, below.Action)
	nn.Floats(action)[0]++
	require.NotEqual(t, before, graphtest.Run(t, s, below.Action), "the action vector above decides the program")
	grads := graphtest.Gradients(t, s, s.Add(below.State, below.Action), state, action)
	require.False(t, graphtest.Zero(grads[0]))
	require.True(t, graphtest.Zero(grads[1]))
}

func TestEveryParameterLearns(t *testing.T) {
	for _, policy := range policies {
		for _, steps := range [][]int{{2}, {2, 2}, {2, 1, 2}} {
			t.Run(fmt.Sprint(policy, steps), func(t *testing.T) {
				s, net := graphtest.Scope(), tiny(steps...)
				net.Policy = policy
				loss := net.Losses(s, net.Unroll(s, pictures(s).Node, exploring(s)), classes(s)).Total(s, everything)
				grads := graphtest.Gradients(t, s, loss, s.Nodes()...)
				graphtest.Finite(t, "gradient", grads...)
				for i, n := range s.Nodes() {
					frozen := policy == apcn.Tiling && strings.Contains(n.Name(), "/offset")
					require.Equal(t, frozen, graphtest.Zero(grads[i]), n.Name())
				}
			})
		}
	}
}

// The test restates equations 2 to 7 and A.1 on the values of a trace.
func TestLossesFollowTheEquations(t *testing.T) {
	for _, steps := range [][]int{{3}, {2, 3}, {2, 2, 2}} {
		t.Run(fmt.Sprint(steps), func(t *testing.T) {
			s, net := graphtest.Scope(), tiny(steps...)
			images := pictures(s).Node
			task, trace := apcn.Reconstruction{Images: images}, net.Unroll(s, images, exploring(s))
			l := net.Losses(s, trace, task)
			const baseline = 0.25
			for _, n := range s.Nodes() {
				if owner(n.Name()) == "baseline" {
					nn.Values(baseline)(nn.Floats(n), 0)
				}
			}
			values := func(n *node) []float64 { return optest.Wide(graphtest.Run(t, s, n)[0]) }
			mean := func(n *node) float64 { return values(s.Mean(n))[0] }
			after := func(glimpse *apcn.Step) *node {
				return s.SquaredError(net.Answer(s, glimpse, apcn.Reconstruction{Images: images}), s.Flatten(images))
			}
			var want struct{ prediction, reference, policy, task, edge float64 }
			latest := after(trace.First)
			var walk func(frame []*apcn.Step)
			walk = func(frame []*apcn.Step) {
				var before nodes
				for _, step := range frame {
					before = append(before, latest)
					want.edge += mean(glimpse.Penalty(s, step.Mean, step.Limit))
					if miss := mean(s.SquaredError(step.Target, step.Predicted)); step.Parts == nil {
						latest = after(step)
						want.prediction, want.task = want.prediction+miss, want.task+mean(latest)
					} else {
						want.reference += miss
						walk(step.Parts)
					}
				}
				// A step's return is the fall of the loss from just before it to the end of its frame.
				for i, step := range frame {
					advantage := s.Affine(s.Minus(before[i], latest), 1, -baseline)
					want.policy += mean(s.Mul(advantage, s.Minus(advantage, step.LogProb)))
				}
			}
			walk(trace.Steps)
			total := l.Total(s, apcn.Weights{Prediction: 1, Reference: 2, Policy: 3, Task: 4, Final: 5, Edge: 6})
			var sum float64
			for i, term := range []float64{want.prediction, want.reference, want.policy, want.task, mean(latest), want.edge} {
				got := values(nodes{l.Prediction, l.Reference, l.Policy, l.Task, l.Final, l.Edge}[i])
				optest.Close(t, []float64{term}, got, 1e-4, fmt.Sprint("term ", i))
				sum += float64(i+1) * term
			}
			optest.Close(t, []float64{sum}, values(total), 1e-5, "the total")
		})
	}
}

func TestWholeNetworksAsOps(t *testing.T) {
	check := func(name string, net apcn.Network, w apcn.Weights, surrogate bool) {
		optest.Run(t, optest.Case{
			Name: name, Inputs: []optest.Input{optest.In(batch, height, width, channels).Between(0, 1).Fixed()},
			Surrogate: surrogate, Tolerance: 1e-3,
			Build: func(s *nn.Scope, x nodes) *node {
				return net.Losses(s, net.Unroll(s, x[0], exploring(s)), classes(s)).Total(s, w)
			},
		})
	}
	check("the whole objective", tiny(2, 2), everything, true)

	// Finite differences see through a cut, so these keep to losses whose paths have none.
	net := tiny(2, 2)
	net.Policy, net.ReadState = apcn.Tiling, true
	net.Slope, net.Cell.Slope, net.Hyper.Slope = 1, 1, 1 // the hypernetwork's small gradients need long steps, which would cross kinks
	check("the state networks", net, apcn.Weights{Prediction: 1, Reference: 1, Task: 1}, false)
	net = tiny(3)
	net.Policy, net.Cell.Residual, net.Decoder = apcn.Random, false, nil
	check("the action network", net, apcn.Weights{Task: 1}, false)
}
