package bayes

import (
	"cmp"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Concrete is the binary Concrete distribution: a Bernoulli(σ(Logits)) relaxed to the interval (0, 1).
type Concrete struct {
	Logits *gorgonia.Node
	// Temperature is a positive scalar, which gets no gradient. Samples approach 0 and 1 as it falls.
	Temperature *gorgonia.Node
}

// sharpness returns 1/temperature.
func sharpness(s *nn.Scope, temperature *gorgonia.Node) *gorgonia.Node {
	return s.Check(op.Reciprocal("the temperature", temperature))
}

// Sample draws a value of the shape of Logits.
func (c Concrete) Sample(s *nn.Scope) *gorgonia.Node {
	return c.From(s, s.Logistic(shape(s, "Concrete: Logits", c.Logits)...))
}

// From returns σ((Logits + noise)/Temperature), for standard logistic noise, which gets no gradient.
func (c Concrete) From(s *nn.Scope, noise *gorgonia.Node) *gorgonia.Node {
	return apply(s, kernel.Concrete, c.Logits, noise, sharpness(s, c.Temperature))
}

// LogProb returns the log-density at x, strictly between 0 and 1.
func (c Concrete) LogProb(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
	logX, logRest := s.Log(x), s.Log(s.Affine(x, -1, 1))
	d := s.Minus(c.Logits, s.Mul(s.Stop(c.Temperature), s.Minus(logX, logRest)))
	return s.Minus(d, s.Add(s.Scale(apply(s, kernel.Softplus, d), 2), logX, logRest, s.Log(sharpness(s, c.Temperature))))
}

// KL returns the divergence of the Bernoulli that c relaxes from Bernoulli(σ(priorLogits)).
func (c Concrete) KL(s *nn.Scope, priorLogits *gorgonia.Node) *gorgonia.Node {
	return apply(s, kernel.BernoulliKL, c.Logits, priorLogits)
}

// GumbelSoftmax is a choice of one of n, with probabilities softmax(Logits), relaxed to the simplex.
type GumbelSoftmax struct {
	Logits *gorgonia.Node
	// Temperature is as in [Concrete].
	Temperature *gorgonia.Node
	// Axis is that of the n choices. Zero, which would be the batch, means the last.
	Axis int
}

// Sample draws a value of the shape of Logits.
func (g GumbelSoftmax) Sample(s *nn.Scope) *gorgonia.Node {
	return g.From(s, s.Gumbel(shape(s, "GumbelSoftmax: Logits", g.Logits)...))
}

// From returns softmax((Logits + noise)/Temperature), for standard Gumbel noise.
func (g GumbelSoftmax) From(s *nn.Scope, noise *gorgonia.Node) *gorgonia.Node {
	return s.Softmax(s.Mul(s.Add(g.Logits, noise), sharpness(s, g.Temperature)), g.axis())
}

func (g GumbelSoftmax) axis() int { return cmp.Or(g.Axis, -1) }

func (g GumbelSoftmax) choices(s *nn.Scope) float64 {
	axis, err := op.Axis("GumbelSoftmax: Logits", g.Logits, g.axis())
	if err != nil {
		s.Fail(err)
		return 1
	}
	return float64(g.Logits.Shape()[axis])
}

// LogProb returns the log-density at x, a point inside the simplex. The result lacks the Axis.
func (g GumbelSoftmax) LogProb(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
	n, logX := g.choices(s), s.Log(x)
	logFactorial, _ := math.Lgamma(n)
	score := s.LogSoftmax(s.Minus(g.Logits, s.Mul(s.Stop(g.Temperature), logX)), g.axis())
	return s.Add(s.Sum(s.Minus(score, logX), g.axis()), s.Affine(s.Log(sharpness(s, g.Temperature)), 1-n, logFactorial))
}

// KL returns the divergence of the choice that g relaxes from the uniform one. The result lacks the Axis.
func (g GumbelSoftmax) KL(s *nn.Scope) *gorgonia.Node {
	logQ := s.LogSoftmax(g.Logits, g.axis())
	return s.Affine(s.Sum(s.Mul(s.Exp(logQ), logQ), g.axis()), 1, math.Log(g.choices(s)))
}
