package rl_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
	"github.com/x/apcn/vm"
)

func TestRepeat(t *testing.T) {
	row := func(name string, in optest.Input, rollouts int, shape []int, want ...float64) optest.Case {
		return optest.Case{
			Name: name, Inputs: []optest.Input{in.Of(1, 2, 3, 4)}, Shape: shape,
			Build: func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node { return rl.Repeat(s, x[0], rollouts) },
			Want:  func([][]float64) []float64 { return want },
		}
	}
	optest.Run(t,
		row("labels", optest.In(2), 3, []int{6}, 1, 1, 1, 2, 2, 2),
		row("images", optest.In(2, 1, 2, 1), 2, []int{4, 1, 2, 1}, 1, 2, 1, 2, 3, 4, 3, 4),
		row("once", optest.In(2, 2), 1, []int{2, 2}, 1, 2, 3, 4))
}

func TestLeaveOneOut(t *testing.T) {
	s := graphtest.Scope()
	returns := s.Constant([]int{6, 2}, 1, 10, 3, 20, 5, 60, 0, 0, 2, 0, 8, -4)
	baseline := rl.LeaveOneOut(s, returns, 3)
	require.Equal(t, []float32{4, 40, 3, 35, 2, 15, 5, -2, 4, -2, 1, 0}, graphtest.Run(t, s, baseline)[0])
	require.True(t, graphtest.Zero(graphtest.Gradients(t, s, baseline, returns)[0]))
}

func TestCriticLeavesTheStatesAlone(t *testing.T) {
	s := graphtest.Scope()
	states := graphtest.Noise(s, "states", -1, 1, 5, 3, 4).Node
	values := rl.Critic{Hidden: []int{6}}.Apply(s, states)
	require.EqualValues(t, []int{5, 3}, values.Shape())
	for i, grad := range graphtest.Gradients(t, s, values, append(s.Nodes(), states)...) {
		require.Equal(t, i == len(s.Nodes()), graphtest.Zero(grad), "leaf %d", i)
	}
}

// An action is drawn from N(μ, σ²), and costs (action − 1)² + 2 + 2·state. Whatever the state,
// the gradient of the expected cost is 2(μ − 1). A constant can take out the 2, but not the state.
func TestEstimatorsAreUnbiasedAndBaselinesCutTheVariance(t *testing.T) {
	const mu, exact, rollouts = 0.4, 2 * (0.4 - 1), 4
	objective := func(s *nn.Scope, estimator string, samples int) (loss, mean *gorgonia.Node) {
		states, mean := rl.Repeat(s, s.Normal(samples, 1), rollouts), s.Constant([]int{samples * rollouts, 1}, mu)
		policy := rl.Gaussian{Sigma: s.Scalar(0.3)}
		cost := func(action *gorgonia.Node) *gorgonia.Node {
			return s.Add(s.Square(s.Affine(action, 1, -1)), s.Affine(states, 2, 2))
		}
		if estimator == "pathwise" {
			return cost(policy.Perturb(s, mean)), mean
		}
		action, logProb := policy.Sample(s, mean)
		returns := s.Scale(cost(action), -1)
		var baseline *gorgonia.Node
		switch estimator {
		case "constant":
			baseline = rl.Baseline(s, 1)
		case "critic":
			baseline = rl.Critic{Hidden: []int{8}}.Apply(s, s.Stack(states))
		case "leave-one-out":
			returns = s.Minus(returns, rl.LeaveOneOut(s, returns, rollouts))
		}
		return rl.Reinforce(s, s.Stack(logProb), returns, baseline), mean
	}

	variances := map[string]float64{}
	for _, estimator := range []string{"none", "constant", "critic", "leave-one-out", "pathwise"} {
		store := nn.NewStore(1)
		s := store.Bind(nil)
		if loss, _ := objective(s, estimator, 64); len(store.Params()) > 0 {
			minimise(t, s, s.Mean(loss))
		}
		const samples = 20000
		s = store.Bind(nil)
		loss, mean := objective(s, estimator, samples)
		estimate, variance := graphtest.Moments(graphtest.Gradients(t, s, loss, mean)[0])
		require.InDelta(t, exact, estimate, 3*math.Sqrt(variance/samples), "%s, within three standard errors", estimator)
		variances[estimator] = variance
	}
	require.Less(t, variances["constant"], 0.6*variances["none"])
	require.Less(t, variances["critic"], 0.2*variances["constant"])
	require.Less(t, variances["leave-one-out"], 0.2*variances["constant"])
	require.Less(t, variances["pathwise"], 0.2*variances["critic"])
}

func minimise(t *testing.T, s *nn.Scope, loss *gorgonia.Node) {
	t.Helper()
	weights, err := s.Grad(loss)
	require.NoError(t, err)
	m, err := vm.New(s.Graph())
	require.NoError(t, err)
	adam := &nn.Adam{Rate: 0.03}
	for step := range 300 {
		s.SetStep(1 + step)
		require.NoError(t, m.RunAll())
		require.NoError(t, adam.Step(weights))
	}
}
