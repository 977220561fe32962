package nn

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
)

// SetStep selects the noise of the graph's next runs. A draw depends only on the store's seed, the
// step, the scope's name, the number of draws that the scope made before, and the element's index.
// So call it before each training step; a run that resumes at a step sees the same noise again.
func (s *Scope) SetStep(step int) {
	n := uint64(step) //nolint:gosec // every bit pattern names a stream
	s.b.step.Data[0], s.b.step.Data[1] = float32(n/array.StepRadix%array.StepRadix), float32(n%array.StepRadix)
}

// Uniform draws from the uniform distribution between 0 and 1, both excluded.
func (s *Scope) Uniform(shape ...int) *gorgonia.Node { return s.noise(kernel.Uniform, shape) }

// Normal draws from the standard normal distribution.
func (s *Scope) Normal(shape ...int) *gorgonia.Node { return s.noise(kernel.Normal, shape) }

// Logistic draws from the standard logistic distribution.
func (s *Scope) Logistic(shape ...int) *gorgonia.Node { return s.noise(kernel.Logistic, shape) }

// Gumbel draws from the standard Gumbel distribution.
func (s *Scope) Gumbel(shape ...int) *gorgonia.Node { return s.noise(kernel.Gumbel, shape) }

func (s *Scope) noise(f kernel.Formula, shape []int) *gorgonia.Node {
	if err := checkShape(f.String(), shape); err != nil {
		return s.Fail(err)
	}
	s.b.serials[s.name]++
	return s.Check(op.Noise(f, s.b.step.Node, s.b.store.key(fmt.Sprint("noise ", s.name, " ", s.b.serials[s.name])), shape))
}
