package rl

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Rewards returns how much each step lowered a loss (equation 4). It takes the loss before the first
// step and after each, (B, T+1), and returns (B, T).
func Rewards(s *nn.Scope, losses *gorgonia.Node) *gorgonia.Node {
	if !s.Want("Rewards: losses", losses, nn.Any, nn.Any) {
		return s.Failed()
	}
	steps := losses.Shape()[1] - 1
	if steps < 1 {
		return s.Fail(fmt.Errorf("Rewards: losses has shape %v, want one loss before the steps and at least one after", losses.Shape()))
	}
	return s.Minus(s.Slice(losses, 1, 0, steps), s.Slice(losses, 1, 1, steps+1))
}

// Macro returns the rewards of a level whose every step is span steps of the level below
// (equation 5): the sums of consecutive runs of rewards (B, T), of shape (B, T/span).
func Macro(s *nn.Scope, rewards *gorgonia.Node, span int) *gorgonia.Node {
	if !divides(s, "Macro", rewards, span) {
		return s.Failed()
	}
	return s.Sum(s.Reshape(rewards, rewards.Shape()[0], nn.Any, span), 2)
}

// Returns gives each step the sum of its own and the later rewards of its episode. The
// rewards (B, T) are those of consecutive episodes of span steps each; the result has their shape.
func Returns(s *nn.Scope, rewards *gorgonia.Node, span int) *gorgonia.Node {
	if !divides(s, "Returns", rewards, span) {
		return s.Failed()
	}
	episodes := s.Reshape(rewards, rewards.Shape()[0], nn.Any, span)
	return s.Reshape(s.Check(op.CumSum(episodes, true)), rewards.Shape()...)
}

func divides(s *nn.Scope, name string, rewards *gorgonia.Node, span int) bool {
	if s.Want(name+": rewards", rewards, nn.Any, nn.Any) && (span < 1 || rewards.Shape()[1]%span != 0) {
		s.Fail(fmt.Errorf("%s: rewards has shape %v, whose steps do not divide into spans of %d", name, rewards.Shape(), span))
	}
	return s.Err() == nil
}
