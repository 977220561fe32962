package nn

import (
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
)

// SquaredError returns ‖a − b‖² along the last axis: (…) for a and b of shape (…, n).
func (s *Scope) SquaredError(a, b *gorgonia.Node) *gorgonia.Node {
	if _, err := op.Axis("SquaredError: a", a, -1); err != nil {
		return s.Fail(err)
	}
	return s.Sum(s.binary(kernel.SquaredGap, a, b), -1)
}

// CrossEntropy returns −ln softmax(logits)[label]: (…) for logits (…, classes) and labels (…),
// which are class numbers from 0. A run fails on any other label.
func (s *Scope) CrossEntropy(logits, labels *gorgonia.Node) *gorgonia.Node {
	chosen := s.oneHot("CrossEntropy", logits, labels)
	return s.Scale(s.Sum(s.binary(kernel.Select, s.LogSoftmax(logits, -1), chosen), -1), -1)
}

// Mistakes is 1 where the largest of the logits is not at the label, and otherwise 0.
// Its shapes are those of [Scope.CrossEntropy]. It has no gradient.
func (s *Scope) Mistakes(logits, labels *gorgonia.Node) *gorgonia.Node {
	chosen := s.oneHot("Mistakes", logits, labels)
	return s.Affine(s.Sum(s.Mul(s.Check(op.Winner(logits, -1)), chosen), -1), -1, 1)
}

// oneHot returns the labels in the shape of the logits.
func (s *Scope) oneHot(name string, logits, labels *gorgonia.Node) *gorgonia.Node {
	last, err := op.Axis(name+": logits", logits, -1)
	if err != nil {
		return s.Fail(err)
	}
	if !s.Want(name+": labels", labels, logits.Shape()[:last]...) {
		return s.Failed()
	}
	return s.Check(op.OneHot(labels, logits.Shape()[last]))
}
