package rl_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
)

func TestRewardsAndReturnsByLevel(t *testing.T) {
	s := graphtest.Scope()
	rewards := rl.Rewards(s, s.Constant([]int{2, 7}, 64, 32, 16, 8, 4, 2, 1, 0, 1, 1, 3, 3, 6, 2))
	macro := rl.Macro(s, rewards, 3)
	require.Equal(t, [][]float32{
		{32, 16, 8, 4, 2, 1, -1, 0, -2, 0, -3, 4},
		{56, 24, 8, 7, 3, 1, -3, -2, -2, 1, 1, 4},
		{56, 7, -3, 1},
		{63, 7, -2, 1},
	}, graphtest.Run(t, s, rewards, rl.Returns(s, rewards, 3), macro, rl.Returns(s, macro, 2)))
}

func TestOps(t *testing.T) {
	for _, c := range []struct{ batch, steps, span int }{{1, 1, 1}, {3, 6, 1}, {3, 6, 2}, {37, 38, 19}} {
		shape := []int{c.batch, c.steps}
		optest.Run(t, optest.Case{
			Name: fmt.Sprint("Returns", c), Inputs: []optest.Input{optest.In(c.batch, c.steps+1)}, Shape: shape,
			Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node { return rl.Returns(s, rl.Rewards(s, x[0]), c.span) },
			Want: func(x [][]float64) []float64 { // the rewards telescope
				return optest.Tabulate(shape, func(at []int) float64 {
					losses := x[0][at[0]*(c.steps+1):]
					return losses[at[1]] - losses[(at[1]/c.span+1)*c.span]
				})
			},
		})
	}
	optest.Run(t, optest.Case{
		Name: "Perturb", Inputs: []optest.Input{optest.In(5, 3)},
		Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node {
			return rl.Gaussian{Sigma: s.Scalar(0.3)}.Perturb(s, x[0])
		},
	}, optest.Case{
		Name: "Reinforce", Inputs: []optest.Input{optest.In(5, 3), optest.In(5, 3).Fixed()}, Shape: []int{5},
		Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node { return rl.Reinforce(s, x[0], x[1], nil) },
	})
}

func TestGaussianPolicy(t *testing.T) {
	const n, sigma = 20000, 0.3
	s := graphtest.Scope()
	mean := s.Constant([]int{n, 2}, 0.5)
	action, logProb := rl.Gaussian{Sigma: s.Scalar(sigma)}.Sample(s, mean)
	values := graphtest.Run(t, s, action, logProb)
	centre, variance := graphtest.Moments(values[0])
	require.InDelta(t, 0.5, centre, 0.006)
	require.InEpsilon(t, sigma*sigma, variance, 0.03)

	want, score := make([]float64, n), make([]float64, 2*n)
	for i, a := range optest.Wide(values[0]) {
		want[i/2] -= (a - 0.5) * (a - 0.5) / (2 * sigma * sigma)
		score[i] = (a - 0.5) / (sigma * sigma)
	}
	optest.Close(t, want, values[1], 1e-5, "the log-probability")
	optest.Close(t, score, graphtest.Gradients(t, s, logProb, mean)[0], 1e-5, "its gradient")
}

func TestPolicyWithoutSigmaActsOnItsMean(t *testing.T) {
	s := graphtest.Scope()
	action, logProb := rl.Gaussian{}.Sample(s, s.Constant([]int{2, 2}, 1, 2, 3, 4))
	require.Equal(t, [][]float32{{1, 2, 3, 4}, {0, 0}}, graphtest.Run(t, s, action, logProb))
}

func TestPolicyGradientCuts(t *testing.T) {
	for name, toMean := range map[string]bool{"perturbed": true, "action": false, "logProb": true} {
		s := graphtest.Scope()
		mean, sigma := s.Constant([]int{4, 2}, 0.5), s.Scalar(0.3)
		policy := rl.Gaussian{Sigma: sigma}
		action, logProb := policy.Sample(s, mean)
		y := map[string]*gorgonia.Node{"perturbed": policy.Perturb(s, mean), "action": action, "logProb": logProb}[name]
		grads := graphtest.Gradients(t, s, y, mean, sigma)
		require.Equal(t, toMean, !graphtest.Zero(grads[0]), "from %s to the mean", name)
		require.True(t, graphtest.Zero(grads[1]), "from %s to Sigma", name)
	}
}

func TestReinforceSendsEachGradientToItsOwner(t *testing.T) {
	for _, c := range []struct {
		shape                 []int
		baseline, by, logProb []float32
	}{
		{[]int{1, 2}, []float32{1, 2}, []float32{-20, -20}, []float32{-4, -4, -6, -6}},
		{[]int{2, 2}, []float32{1, 2, 4, 8}, []float32{-8, -8, -6, 0}, []float32{-4, -4, -3, 0}},
	} {
		s := graphtest.Scope()
		logProbs, returns := s.Constant([]int{2, 2}, -1, -2, -3, -4), s.Constant([]int{2, 2}, 5, 6, 7, 8)
		baseline := s.Constant(c.shape, c.baseline...)
		grads := graphtest.Gradients(t, s, rl.Reinforce(s, logProbs, returns, baseline), logProbs, returns, baseline)
		require.InDeltaSlice(t, c.logProb, grads[0], 0, "by the log-probabilities: b − Φ")
		require.True(t, graphtest.Zero(grads[1]), "by the returns")
		require.InDeltaSlice(t, c.by, grads[2], 0, "by the baseline: 2(b − Φ)")
	}
}

// A walker takes two steps from 0, each drawn from N(μₜ, σ²), and the loss is its squared distance from a goal.
// The expected final loss is ‖μ₁ + μ₂ − goal‖² + const, whose gradient by either mean is 2(μ₁ + μ₂ − goal).
func TestReinforceMatchesTheExactGradient(t *testing.T) {
	const n = 100000
	exact := []float64{2 * (0.2 + 0.1 - 1), 2 * (-0.4 + 0.3 + 0.5)}
	spread := map[bool]float64{}
	for _, withBaseline := range []bool{false, true} {
		s := graphtest.Scope()
		means := gorgonia.Nodes{s.Constant([]int{n, 2}, 0.2, -0.4), s.Constant([]int{n, 2}, 0.1, 0.3)}
		position, goal := s.Constant([]int{n, 2}), s.Constant([]int{n, 2}, 1, -0.5)
		losses, logProbs := gorgonia.Nodes{s.SquaredError(position, goal)}, gorgonia.Nodes{}
		for _, mean := range means {
			action, logProb := rl.Gaussian{Sigma: s.Scalar(0.1)}.Sample(s, mean)
			position = s.Add(position, action)
			losses, logProbs = append(losses, s.SquaredError(position, goal)), append(logProbs, logProb)
		}
		var baseline *gorgonia.Node
		if withBaseline {
			baseline = s.Constant([]int{1, 2}, 0.56, -0.02) // the expected returns
		}
		loss := rl.Reinforce(s, s.Stack(logProbs...), rl.Returns(s, rl.Rewards(s, s.Stack(losses...)), 2), baseline)
		for step, grads := range graphtest.Gradients(t, s, loss, means...) {
			for axis, want := range exact {
				var estimates []float32
				for i := axis; i < len(grads); i += 2 {
					estimates = append(estimates, grads[i])
				}
				mean, variance := graphtest.Moments(estimates)
				require.InDelta(t, want, mean, 0.06, "step %d, axis %d", step, axis)
				spread[withBaseline] += variance
			}
		}
	}
	require.Less(t, spread[true], spread[false]/2, "a baseline lowers the variance")
}

func TestSigmaMustBePositive(t *testing.T) {
	s := graphtest.Scope()
	_, logProb := rl.Gaussian{Sigma: s.Scalar(0)}.Sample(s, s.Constant([]int{2, 2}))
	require.ErrorContains(t, graphtest.Try(s, logProb), "Sigma is 0")
}

func TestMistakes(t *testing.T) {
	type zeros = func(...int) *gorgonia.Node
	graphtest.Mistakes{
		"mean has shape (4), want (any, any)":               func(s *nn.Scope, in zeros) { rl.Gaussian{Sigma: in()}.Sample(s, in(4)) },
		"mean is nil":                                       func(s *nn.Scope, _ zeros) { rl.Gaussian{}.Sample(s, nil) },
		"Sigma has shape (2), want ()":                      func(s *nn.Scope, in zeros) { rl.Gaussian{Sigma: in(2)}.Sample(s, in(4, 2)) },
		"one loss before the steps":                         func(s *nn.Scope, in zeros) { rl.Rewards(s, in(4, 1)) },
		"losses is nil":                                     func(s *nn.Scope, _ zeros) { rl.Rewards(s, nil) },
		"(4, 6), whose steps do not divide into spans of 4": func(s *nn.Scope, in zeros) { rl.Macro(s, in(4, 6), 4) },
		"spans of 0":                                        func(s *nn.Scope, in zeros) { rl.Returns(s, in(4, 6), 0) },
		"rewards is nil":                                    func(s *nn.Scope, _ zeros) { rl.Returns(s, nil, 1) },
		"logProbs is nil":                                   func(s *nn.Scope, in zeros) { rl.Reinforce(s, nil, in(4, 2), nil) },
		"returns has shape (4, 2), want (4, 3)":             func(s *nn.Scope, in zeros) { rl.Reinforce(s, in(4, 3), in(4, 2), nil) },
		"baseline has shape (4, 1), want (4, 3) or (1, 3)":  func(s *nn.Scope, in zeros) { rl.Reinforce(s, in(4, 3), in(4, 3), in(4, 1)) },
		"rollouts is [0]":                                   func(s *nn.Scope, in zeros) { rl.Repeat(s, in(4, 2), 0) },
		"Repeat: x is nil":                                  func(s *nn.Scope, _ zeros) { rl.Repeat(s, nil, 2) },
		"(4, 2) and rollouts is 1":                          func(s *nn.Scope, in zeros) { rl.LeaveOneOut(s, in(4, 2), 1) },
		"(4, 2) and rollouts is 3":                          func(s *nn.Scope, in zeros) { rl.LeaveOneOut(s, in(4, 2), 3) },
		"states has shape (4, 2)":                           func(s *nn.Scope, in zeros) { rl.Critic{}.Apply(s, in(4, 2)) },
		"baseline is [1 0]":                                 func(s *nn.Scope, _ zeros) { rl.Baseline(s, 0) },
	}.Check(t)
}
