package train

import (
	"context"
	"slices"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/tensorfile"
)

// Tensor is a named array in row-major order:
//
//	struct {
//		Name  string
//		Shape []int
//		Data  []float32
//	}
type Tensor = tensorfile.Tensor

// Learner is a model together with its optimiser. If it is also a [sync.Locker], [Run]
// holds that lock while it restores a checkpoint. Run calls its methods from
// one goroutine.
//
// For a run to repeat and to resume exactly, a step must depend on nothing but
// the settings, the state, the batch and the clock. Draw noise from a seed and
// [Clock.Step], not from a generator that runs on from step to step.
type Learner interface {
	// Step makes one update and returns the mean loss over the batch. The
	// batch may have any size, and is overwritten after Step returns. If the
	// loss or a gradient is not finite, Step should leave the state as it was.
	Step(b *datasets.Batch, at Clock) (loss float64, err error)

	// Score measures the model on set, without changing it. Lower is better.
	Score(ctx context.Context, set *datasets.Set) (float64, error)

	// State returns live slices of everything that Step changes. Run saves them,
	// and resumes by writing into them, so all of them must exist before the
	// first step. Only the weights tell one run from another: what the optimiser
	// remembers may be fresh when a run resumes.
	State() (weights, optimiser []Tensor)

	// Settings returns the configuration, as a value that encoding/json can
	// marshal. A run resumes only under the settings that it began with.
	Settings() any
}

// Freezer is a [Learner] that can leave some of its weights as they are.
type Freezer interface {
	// Freeze takes [Options.Freeze], which may be empty. Run calls it before any other method.
	Freeze(patterns []string) error
}

// state returns all that a checkpoint holds of a learner.
func state(l Learner) []Tensor { return slices.Concat(l.State()) }

// fingerprint returns the checksum of a learner's weights.
func fingerprint(l Learner) (string, error) {
	weights, _ := l.State()
	return tensorfile.Checksum(weights)
}

// Clock tells a step where it stands in the run.
type Clock struct {
	Step  int     // counts from 0
	Steps int     // in the whole run
	Rate  float64 // the learning rate for this step
}

// Progress is the share of the steps that came before this one: the argument
// of [Schedule.At].
func (c Clock) Progress() float64 {
	return float64(c.Step) / float64(max(c.Steps, 1))
}
