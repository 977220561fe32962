package rl

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Gaussian is a policy that adds normal noise to the action that a network intends.
type Gaussian struct {
	// Sigma is the noise's deviation: a positive scalar, which may be an input that a schedule
	// feeds. It gets no gradient. If it is nil, the policy acts on its mean, as in evaluation.
	Sigma *gorgonia.Node
}

// Perturb returns mean + σε for a mean (B, d). Gradients pass through it to the mean, so where the loss
// is differentiable in the action, as it is through a glimpse sensor, this is the pathwise estimator.
func (p Gaussian) Perturb(s *nn.Scope, mean *gorgonia.Node) *gorgonia.Node {
	if !s.Want("Gaussian: mean", mean, nn.Any, nn.Any) || p.Sigma == nil || !s.Want("Gaussian: Sigma", p.Sigma) {
		return s.Check(mean, nil)
	}
	return s.Add(mean, s.Mul(s.Stop(p.Sigma), s.Normal(mean.Shape()...)))
}

// Sample draws an action (B, d), through which no gradient passes, and returns it with its
// log-probability (B): −‖action − mean‖²/2σ², less a constant that does not depend on the mean.
func (p Gaussian) Sample(s *nn.Scope, mean *gorgonia.Node) (action, logProb *gorgonia.Node) {
	action = s.Stop(p.Perturb(s, mean))
	distance := s.SquaredError(action, mean)
	if p.Sigma == nil {
		return action, distance // zero
	}
	return action, s.Mul(distance, s.Scale(s.Square(s.Check(op.Reciprocal("Gaussian: Sigma", p.Sigma))), -0.5))
}

// Reinforce returns a loss (B) whose gradient is the REINFORCE estimate for the policy, and
// a least-squares fit to the returns Φ for the baseline b (equation 6):
//
//	Σₜ −logProbₜ·(Φₜ − bₜ) + (Φₜ − bₜ)²
//
// The log-probabilities and returns are (B, T). The baseline is (1, T), or (B, T) if it depends on
// the state, and may be nil. Neither term sends a gradient to the returns, nor the first to the baseline.
func Reinforce(s *nn.Scope, logProbs, returns, baseline *gorgonia.Node) *gorgonia.Node {
	if !s.Want("Reinforce: logProbs", logProbs, nn.Any, nn.Any) || !s.Want("Reinforce: returns", returns, logProbs.Shape()...) {
		return s.Failed()
	}
	advantage := s.Stop(returns)
	if baseline == nil {
		return s.Scale(s.Sum(s.Mul(logProbs, advantage), 1), -1)
	}
	if shape := logProbs.Shape(); op.Want("", baseline, 1, shape[1]) != nil {
		if err := op.Want("Reinforce: baseline", baseline, shape...); err != nil {
			return s.Fail(fmt.Errorf("%w or (1, %d)", err, shape[1]))
		}
	}
	advantage = s.Minus(advantage, baseline)
	return s.Sum(s.Minus(s.Square(advantage), s.Mul(logProbs, s.Stop(advantage))), 1)
}
