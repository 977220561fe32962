package rl

import (
	"cmp"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Baseline returns a learned expected return for each of the steps: the parameter "baseline" (1, steps).
func Baseline(s *nn.Scope, steps int) *gorgonia.Node { return s.Param("baseline", nil, 1, steps) }

// Critic is a baseline that depends on the state: [Baseline], plus a network's output.
type Critic struct {
	// Hidden holds the widths of the network's hidden layers.
	Hidden []int
}

// Apply returns the expected returns (B, T) of the states (B, T, n) from which the actions were chosen.
// No gradient passes into the states.
func (c Critic) Apply(s *nn.Scope, states *gorgonia.Node) *gorgonia.Node {
	if !s.Want("Critic: states", states, nn.Any, nn.Any, nn.Any) {
		return s.Failed()
	}
	value := nn.MLP{Units: append(slices.Clone(c.Hidden), 1), Gain: 0.1}.Apply(s.Sub("critic"), s.Stop(states))
	return s.Add(s.Flatten(value), Baseline(s, states.Shape()[1]))
}

// Repeat gives each sample of x (B, …) several consecutive rows, one for each of its rollouts: (B·rollouts, …).
func Repeat(s *nn.Scope, x *gorgonia.Node, rollouts int) *gorgonia.Node {
	_, err := op.Axis("Repeat: x", x, 0)
	if err := cmp.Or(err, op.Positive("Repeat: rollouts", rollouts)); err != nil {
		return s.Fail(err)
	}
	shape := x.Shape()
	rows := s.Broadcast(s.Reshape(x, shape[0], 1, nn.Any), shape[0], rollouts, array.Size(shape[1:]))
	return s.Reshape(rows, append([]int{nn.Any}, shape[1:]...)...)
}

// LeaveOneOut is the baseline that needs no learning: for returns (B·rollouts, T), laid out as by [Repeat],
// it gives each rollout the mean of the other rollouts of its sample. It has no gradient.
func LeaveOneOut(s *nn.Scope, returns *gorgonia.Node, rollouts int) *gorgonia.Node {
	if !s.Want("LeaveOneOut: returns", returns, nn.Any, nn.Any) {
		return s.Failed()
	}
	shape := returns.Shape()
	if rollouts < 2 || shape[0]%rollouts != 0 {
		return s.Fail(fmt.Errorf("LeaveOneOut: returns has shape %v and rollouts is %d, want at least 2 rollouts of each sample", shape, rollouts))
	}
	returns = s.Stop(returns)
	sums := Repeat(s, s.Sum(s.Reshape(returns, nn.Any, rollouts, shape[1]), 1), rollouts)
	return s.Scale(s.Minus(sums, returns), 1/float64(rollouts-1))
}
