package sblwta

import (
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/bayes"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta/packed"
)

// Compete is the LWTA block. The last axis of h (B, …, units·K) holds K blocks, and the result has h's shape.
// In each block, the winner ξ is drawn with the probabilities softmax(h) and keeps its value, and the others become 0.
// A pass that samples relaxes ξ by the Gumbel-softmax; in one that predicts, the largest unit wins.
func (p *Pass) Compete(s *nn.Scope, h *gorgonia.Node, units int) *gorgonia.Node {
	if _, err := op.Axis("Compete: h", h, 1); err != nil {
		return s.Fail(err)
	}
	shape := h.Shape()
	last := len(shape) - 1
	if units < 1 || shape[last]%units != 0 {
		return s.Fail(fmt.Errorf("Compete: h has shape %s, whose last axis does not divide into blocks of %d units", op.Format(shape), units))
	}
	if units == 2 && p.samples() {
		// Between two units only the difference matters, and that of two Gumbel draws is one logistic draw.
		p.winnerKL(s, s.Check(op.Pairs(kernel.CompeteKL, p.contrasted(s, h, 1))))
		noise := s.Logistic(append(shape[:last:last], shape[last]/2)...)
		sharpness := s.Check(op.Reciprocal("the temperature", p.Temperature))
		return s.Check(op.Compete(h, p.contrasted(s, noise, -1), p.contrasted(s, sharpness, 1)))
	}
	// With the places last, each unit's values lie in one long run, however few blocks there are.
	blocks := s.Reshape(s.Transpose(s.Reshape(h, shape[0], nn.Any, shape[last])), shape[0], 1, units, nn.Any)
	won := s.Mul(blocks, p.winners(s, blocks))
	return s.Reshape(s.Transpose(s.Reshape(won, shape[0], shape[last], nn.Any)), shape...)
}

// winners returns ξ for scores (B, places, units, blocks).
func (p *Pass) winners(s *nn.Scope, scores *gorgonia.Node) *gorgonia.Node {
	if !p.samples() {
		return s.Check(op.Winner(scores, 2))
	}
	q := bayes.GumbelSoftmax{Logits: p.contrasted(s, scores, 1), Temperature: p.Temperature, Axis: 2}
	p.winnerKL(s, q.KL(s))
	return q.Sample(s)
}

// contrasted multiplies x by a power of the Contrast.
func (p *Pass) contrasted(s *nn.Scope, x *gorgonia.Node, power float64) *gorgonia.Node {
	if p.Contrast == 0 || p.Contrast == 1 {
		return x
	}
	return s.Scale(x, math.Pow(p.Contrast, power))
}

func (p *Pass) winnerKL(s *nn.Scope, kl *gorgonia.Node) {
	if p.ELBO != nil {
		p.ELBO.Local(s, kl, p.Prior.Winners)
	}
}

// activate applies a layer's activation to its linear outputs h (B, …, Units·Blocks).
func (p *Pass) activate(s *nn.Scope, l Layer, h *gorgonia.Node) *gorgonia.Node {
	if s.Err() != nil {
		return h
	}
	shape := h.Shape()
	blocks := func() *gorgonia.Node { return s.Reshape(h, shape[0], nn.Any, l.Units, l.Blocks) }
	switch l.Activation {
	case packed.ReLU:
		return s.ReLU(h)
	case packed.LWTA:
		return p.Compete(s, h, l.Units)
	case packed.LWTAMaps:
		// A whole feature map wins, by its sum over the places.
		sums := s.Reshape(s.Sum(blocks(), 1), shape[0], 1, l.Units, l.Blocks)
		return s.Reshape(s.Mul(blocks(), p.winners(s, sums)), shape...)
	case packed.Maxout:
		if l.Units == 2 {
			return s.Check(op.Pairs(kernel.Larger, h))
		}
		return s.Reshape(s.Sum(s.Mul(blocks(), s.Check(op.Winner(blocks(), 2))), 2), append(shape[:len(shape)-1:len(shape)-1], l.Blocks)...)
	default:
		return h
	}
}
