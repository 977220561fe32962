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

// Final returns the network's answer at the end of a trace: (B, Outputs).
// Without a canvas, that is the last glimpse's [Network.Answer].
func (n Network) Final(s *nn.Scope, trace Trace, task Task) *gorgonia.Node {
	if n.Canvas != nil {
		return n.Answer(s, &Step{Drawing: trace.Last.Drawing}, task)
	}
	glimpses := trace.Glimpses()
	if len(glimpses) == 0 {
		return s.Fail(errors.New("Final: the trace is empty"))
	}
	return n.Answer(s, glimpses[len(glimpses)-1], task)
}

// took reports whether a step holds what n answers from: a drawing if it has a canvas, and otherwise vectors alone.
func (n Network) took(glimpse *Step) bool {
	if glimpse == nil {
		return false
	}
	drawn := glimpse.Drawing.Picture != nil
	return drawn == (n.Canvas != nil) && (drawn || len(glimpse.Vectors) > 0)
}

// Answer returns the network's answer after a glimpse: (B, Outputs). The task decoder reads the paper's A_out,
// the action vectors of all levels, or else the state vectors. If there is a canvas, its picture
// is the answer to a [Reconstruction], and what the decoder of any other task reads.
func (n Network) Answer(s *nn.Scope, glimpse *Step, task Task) *gorgonia.Node {
	s = s.Sub("task")
	if task == nil || !n.took(glimpse) {
		return s.Fail(errors.New("Answer: the task is nil, or the step is not a glimpse of this network"))
	}
	units, inputs := append(slices.Clone(n.Decoder), task.Outputs()), 0
	if n.Canvas != nil {
		picture := s.Flatten(glimpse.Drawing.Image(s))
		if _, draws := task.(Reconstruction); draws {
			return picture
		}
		return nn.MLP{Units: units, Slope: n.Slope, Gain: 0.1}.Apply(s, s.Stop(picture))
	}
	// The first layer is a sum over the levels, so that the glimpses of one frame share the upper levels' terms.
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
