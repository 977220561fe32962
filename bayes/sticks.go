package bayes

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Kumaraswamy is the distribution on (0, 1) with the CDF 1 − (1 − xᵃ)ᵇ.
// It stands in for a Beta distribution, which cannot be reparameterised.
type Kumaraswamy struct{ LogA, LogB *gorgonia.Node }

// Sample draws a value of LogA's shape.
func (k Kumaraswamy) Sample(s *nn.Scope) *gorgonia.Node { return s.Exp(k.LogSample(s)) }

// LogSample draws the logarithm of a value, which stays finite when the value itself rounds to 0.
func (k Kumaraswamy) LogSample(s *nn.Scope) *gorgonia.Node {
	return k.LogFrom(s, s.Uniform(shape(s, "Kumaraswamy: LogA", k.LogA)...))
}

// LogFrom returns the logarithm of (1 − u^(1/b))^(1/a), for u uniform in (0, 1).
func (k Kumaraswamy) LogFrom(s *nn.Scope, u *gorgonia.Node) *gorgonia.Node {
	return s.Mul(logComplement(s, s.Mul(s.Log(u), inverse(s, k.LogB))), inverse(s, k.LogA))
}

// LogProb returns the log-density at x.
func (k Kumaraswamy) LogProb(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
	logX, a, b := s.Log(x), s.Exp(k.LogA), s.Exp(k.LogB)
	return s.Add(k.LogA, k.LogB, s.Mul(s.Affine(a, 1, -1), logX), s.Mul(s.Affine(b, 1, -1), logComplement(s, s.Mul(a, logX))))
}

// KL returns the divergence from Beta(alpha, 1). With H the harmonic number, it is
//
//	(α/a − 1)·H(b) + ln(ab/α) + 1/b − 1
func (k Kumaraswamy) KL(s *nn.Scope, alpha float64) *gorgonia.Node {
	if !positive(s, "Kumaraswamy.KL: alpha", alpha) {
		return s.Failed()
	}
	harmonic := apply(s, kernel.Harmonic, s.Exp(k.LogB))
	return s.Add(s.Mul(s.Affine(inverse(s, k.LogA), alpha, -1), harmonic), k.LogA, k.LogB, s.Affine(inverse(s, k.LogB), 1, -1-math.Log(alpha)))
}

// inverse returns 1/x from ln x.
func inverse(s *nn.Scope, logX *gorgonia.Node) *gorgonia.Node { return s.Exp(s.Scale(logX, -1)) }

// logComplement returns ln(1 − p) from ln p.
func logComplement(s *nn.Scope, logP *gorgonia.Node) *gorgonia.Node {
	return apply(s, kernel.LogComplement, logP)
}

// StickBreaking is the Indian buffet process as a prior over K features: feature k is used with
// probability πₖ = u₁·u₂·…·uₖ, where each uᵢ is Beta(Alpha, 1). Later features are ever less likely.
type StickBreaking struct {
	// Alpha is about the number of features in use, before any data.
	Alpha float64
	// Sticks is the posterior of the uᵢ, with the K features along the last axis.
	Sticks Kumaraswamy
}

// Sample draws the sticks, and returns the logits of π, as [Concrete.KL] takes them.
func (p StickBreaking) Sample(s *nn.Scope) *gorgonia.Node {
	return p.From(s, s.Uniform(shape(s, "StickBreaking: Sticks.LogA", p.Sticks.LogA)...))
}

// From is [StickBreaking.Sample] for u uniform in (0, 1). It works in log space, and keeps π below 1 − 1e-6.
func (p StickBreaking) From(s *nn.Scope, u *gorgonia.Node) *gorgonia.Node {
	logPi := s.Affine(s.Check(op.CumSum(p.Sticks.LogFrom(s, u), false)), 1, -1e-6)
	return s.Minus(logPi, logComplement(s, logPi))
}

// KL returns the divergence of each stick from its prior.
func (p StickBreaking) KL(s *nn.Scope) *gorgonia.Node { return p.Sticks.KL(s, p.Alpha) }
