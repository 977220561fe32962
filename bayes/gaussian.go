package bayes

import (
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Gaussian is the normal distribution N(Mean, σ²).
type Gaussian struct{ Mean, LogSigma *gorgonia.Node }

// Sample draws a value of Mean's shape.
func (g Gaussian) Sample(s *nn.Scope) *gorgonia.Node {
	return g.From(s, s.Normal(shape(s, "Gaussian: Mean", g.Mean)...))
}

// From returns Mean + σ·noise, for standard normal noise, which gets no gradient.
func (g Gaussian) From(s *nn.Scope, noise *gorgonia.Node) *gorgonia.Node {
	return apply(s, kernel.GaussianSample, g.Mean, g.LogSigma, noise)
}

// LogProb returns the log-density at x.
func (g Gaussian) LogProb(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
	z := s.Mul(s.Minus(x, g.Mean), s.Exp(s.Scale(g.LogSigma, -1)))
	return s.Minus(s.Affine(s.Square(z), -0.5, -math.Log(2*math.Pi)/2), g.LogSigma)
}

// KL returns the divergence from the prior N(0, sigma²).
func (g Gaussian) KL(s *nn.Scope, sigma float64) *gorgonia.Node {
	if !positive(s, "Gaussian.KL: sigma", sigma) {
		return s.Failed()
	}
	return s.Check(op.Map(kernel.GaussianKL, gorgonia.Nodes{g.Mean, g.LogSigma}, float32(1/(sigma*sigma)), float32(math.Log(sigma)-0.5)))
}

func apply(s *nn.Scope, f kernel.Formula, args ...*gorgonia.Node) *gorgonia.Node {
	return s.Check(op.Map(f, args))
}

// shape returns the shape of the argument with the given name, or nil after an error.
func shape(s *nn.Scope, name string, n *gorgonia.Node) []int {
	return s.Check(n, op.Float(name, n)).Shape()
}

func positive(s *nn.Scope, name string, x float64) bool {
	if !(x > 0 && x < math.MaxFloat32) {
		s.Fail(fmt.Errorf("%s is %v, want a positive number", name, x))
	}
	return s.Err() == nil
}
