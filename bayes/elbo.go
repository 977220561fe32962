package bayes

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// ELBO collects the KL terms of one graph, and makes the loss: the negative evidence lower bound for each example.
type ELBO struct {
	// Examples is the size of the whole training set.
	Examples int
	// Weight, unless nil, is a scalar factor on all the KL terms, such as a warm-up from 0 to 1.
	Weight *gorgonia.Node

	terms gorgonia.Nodes
}

// Global adds the sum of KL terms that the whole training set shares, such as those of weights.
// A factor of 1 gives the strict bound.
func (e *ELBO) Global(s *nn.Scope, kl *gorgonia.Node, factor float64) {
	if e.Examples < 1 {
		s.Fail(fmt.Errorf("ELBO: Examples is %d, want the size of the training set", e.Examples))
	}
	e.add(s, kl, factor/float64(e.Examples))
}

// Local adds KL terms (B, …) of which each example has its own, such as those of latent codes.
// A factor of 1 gives the strict bound.
func (e *ELBO) Local(s *nn.Scope, kl *gorgonia.Node, factor float64) {
	if _, err := op.Axis("ELBO.Local: kl", kl, 0); err != nil {
		s.Fail(err)
		return
	}
	e.add(s, kl, factor/float64(kl.Shape()[0]))
}

func (e *ELBO) add(s *nn.Scope, kl *gorgonia.Node, factor float64) {
	if factor != 0 {
		e.terms = append(e.terms, s.Scale(s.Sum(kl), factor))
	}
}

// Loss returns the mean of the negative log-likelihoods (B), plus the KL terms.
func (e *ELBO) Loss(s *nn.Scope, negLogLikelihood *gorgonia.Node) *gorgonia.Node {
	if !s.Want("ELBO.Loss: negLogLikelihood", negLogLikelihood, nn.Any) || len(e.terms) == 0 {
		return s.Mean(negLogLikelihood)
	}
	kl := s.Add(e.terms[0], e.terms[1:]...)
	if e.Weight != nil && s.Want("ELBO: Weight", e.Weight) {
		kl = s.Mul(kl, e.Weight)
	}
	return s.Add(s.Mean(negLogLikelihood), kl)
}
