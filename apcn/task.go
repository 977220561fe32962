package apcn

import (
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/nn"
)

// Task is what a network is trained to output.
type Task interface {
	// Outputs returns the size of an answer.
	Outputs() int
	// Loss scores answers (B, Outputs), and returns (B).
	Loss(s *nn.Scope, answers *gorgonia.Node) *gorgonia.Node
}

// Reconstruction is the task of drawing the whole image. Its loss is the sum of squared errors.
type Reconstruction struct {
	Images *gorgonia.Node // (B, H, W, C)
}

// Outputs implements [Task].
func (r Reconstruction) Outputs() int {
	if r.Images == nil || len(r.Images.Shape()) == 0 {
		return 0
	}
	return array.Size(r.Images.Shape()[1:])
}

// Loss implements [Task].
func (r Reconstruction) Loss(s *nn.Scope, answers *gorgonia.Node) *gorgonia.Node {
	return s.SquaredError(answers, s.Flatten(r.Images))
}

// Classification is the task of naming the image's class. Its answers are logits, and its loss the cross-entropy.
type Classification struct {
	Classes int
	Labels  *gorgonia.Node // (B); only Loss needs them
}

// Outputs implements [Task].
func (c Classification) Outputs() int { return c.Classes }

// Loss implements [Task].
func (c Classification) Loss(s *nn.Scope, answers *gorgonia.Node) *gorgonia.Node {
	return s.CrossEntropy(answers, c.Labels)
}

// Answer returns the task decoder's output after a glimpse: (B, outputs). It reads the paper's
// A_out, the action vectors of all levels, or else the state vectors.
func (n Network) Answer(s *nn.Scope, glimpse *Step, outputs int) *gorgonia.Node {
	s = s.Sub("task")
	if glimpse == nil || len(glimpse.Vectors) == 0 {
		return s.Fail(errors.New("Answer: the step is not a glimpse of a trace"))
	}
	// The first layer is a sum over the levels, so that the glimpses of one frame share the upper levels' terms.
	units, inputs := append(slices.Clone(n.Decoder), outputs), 0
	for _, l := range n.Levels {
		inputs += l.Units
	}
	var first *gorgonia.Node
	for level, v := range glimpse.Vectors {
		x := v.Action
		if n.ReadState {
			x = v.State
		}
		w := s.Param(fmt.Sprint("read", level), nn.FanIn(inputs, 1), width(x), units[0])
		if level == 0 {
			first = s.Linear(w, s.Param("b", nil, units[0]), x)
		} else {
			first = s.Add(first, s.Linear(w, nil, x))
		}
	}
	if len(units) == 1 {
		return first
	}
	return nn.MLP{Units: units[1:], Slope: n.Slope, Gain: 0.1}.Apply(s, s.LeakyReLU(first, n.Slope))
}
