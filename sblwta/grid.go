package sblwta

import (
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// The names of the parameters that only a layer of [Gridded] weights has.
const (
	stepName = "log_step" // (1)
	costName = "cost"     // (inputs, Units·Blocks): the nats that the file pays for keeping each weight
	openName = "open"     // (1, Blocks): 0 for a block that nothing reads any more, and otherwise 1
)

const (
	// spread is the deviation of a kept weight, in steps. Rounding alone would give 0.29.
	spread = 0.4
	// biasStep is the step of the biases, as a share of the weights'.
	biasStep = 0.5
	// firstStep is the step of a new layer, as a share of its weights' deviation.
	firstStep = 0.3
)

// gridded returns the weights and the bias of a layer of [Gridded] weights, given their means.
func (p *Pass) gridded(s *nn.Scope, l Layer, mean, bias *gorgonia.Node) (_, _ *gorgonia.Node) {
	if s.Err() != nil {
		return mean, bias
	}
	apply := func(f kernel.Formula, args ...*gorgonia.Node) *gorgonia.Node { return s.Check(op.Map(f, args)) }
	shape := mean.Shape()
	step := s.Reshape(s.Exp(s.Param(stepName, nn.Values(float32(math.Log(firstStep/math.Sqrt(float64(shape[0]))))), 1)))
	cost := s.Stop(p.param(s, costName, nn.Values(2), shape...))
	p.param(s, openName, nn.Values(1), 1, l.Blocks)
	if p.Settled {
		step = s.Stop(step)
	}
	draw := func(mean, step, cost *gorgonia.Node) *gorgonia.Node {
		if p.samples() && p.ELBO != nil {
			p.ELBO.Global(s, apply(kernel.CodeLength, mean, step, cost), p.Prior.Weights)
		}
		if p.Settled || !p.samples() {
			return s.Check(op.Through(mean, apply(kernel.Rounded, mean, step)))
		}
		width := spread * math.Sqrt(12)
		return apply(kernel.OnGrid, mean, step, s.Affine(s.Uniform(mean.Shape()...), width, -width/2))
	}
	return draw(mean, step, cost), draw(bias, s.Scale(step, biasStep), s.Scalar(1))
}

// checkGrids reports parameters of Gridded layers that training cannot have left.
func (m *Model) checkGrids() error {
	for i, l := range m.config.Layers {
		p, hidden := m.posterior(i), i+1 < len(m.config.Layers)
		switch {
		case l.Weights != Gridded:
		case p.step() == 0:
			return fmt.Errorf("%d/%s is %v, which gives no step", i, stepName, p.logStep[0])
		case !slices.Contains(p.open, 1) || slices.ContainsFunc(p.open, func(x float32) bool { return x != 1 && (x != 0 || !hidden) }):
			return fmt.Errorf("%d/%s is %v, want 1 for each block, or 0 for some of a hidden layer's", i, openName, p.open)
		}
	}
	return nil
}
