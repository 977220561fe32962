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
	last, err := op.Axis("CrossEntropy: logits", logits, -1)
	if err != nil {
		return s.Fail(err)
	}
	if !s.Want("CrossEntropy: labels", labels, logits.Shape()[:last]...) {
		return s.Failed()
	}
	chosen := s.Check(op.OneHot(labels, logits.Shape()[last]))
	return s.Scale(s.Sum(s.Mul(s.LogSoftmax(logits, last), chosen), last), -1)
}
