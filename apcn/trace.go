package apcn

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
)

// Vectors is a level's recurrent activity: R and A at the top, r and a below. Both are (B, Units).
// With a canvas, Action is nil unless the policy is [Learned].
type Vectors struct{ State, Action *gorgonia.Node }

// Memory is all that a parse carries from one step of the top level to the next. Without a canvas, the Drawing is empty.
type Memory struct {
	Vectors
	Drawing
}

// Nodes returns the places of the nodes that the memory holds.
func (m *Memory) Nodes() []**gorgonia.Node {
	return slices.DeleteFunc(m.places(), func(n **gorgonia.Node) bool { return *n == nil })
}

func (m *Memory) places() []**gorgonia.Node {
	return []**gorgonia.Node{&m.State, &m.Action, &m.Picture, &m.Doubt, &m.Unseen}
}

// fits reports whether an edited memory has each node of the old one, in its shape. If not, the scope fails.
func (m *Memory) fits(s *nn.Scope, old Memory) bool {
	for i, name := range []string{"State", "Action", "Picture", "Doubt", "Unseen"} {
		if was := *old.places()[i]; was != nil {
			s.Want("Pass.Edit: "+name, *m.places()[i], was.Shape()...)
		}
	}
	return s.Err() == nil
}

// Trace holds the nodes of an unrolled parse of a batch.
type Trace struct {
	// First is the initial glimpse. Its Vectors are those before any other.
	First *Step
	// Steps are those of the top level.
	Steps []*Step
	// Last is the memory after them.
	Last Memory
	// Unfinished is 1 for each image that a halting network would go on with, and otherwise 0: (B, 1). It is nil for other networks.
	// A graph has all its steps for every image, but those after a halt leave the canvas as it is. To save their time,
	// unroll one top-level step at a time, and carry the memory over with [Pass.Edit].
	Unfinished *gorgonia.Node

	images *gorgonia.Node
}

// Step is one look of one level.
type Step struct {
	// Mean is where the policy meant to look, and Location where it did, in the parent's frame: (B, 2).
	Mean, Location *gorgonia.Node
	// LogProb is the log-probability of Location, (B), or nil unless the policy learns by REINFORCE.
	LogProb *gorgonia.Node
	// Limit is the largest location that keeps the look inside the parent's frame.
	Limit [2]float64
	// Frame is what the look saw, and where that is in the image.
	Frame glimpse.Frame
	// Predicted is the decoder's version of the look, at the size of a glimpse, and Target the true
	// one: (B, pixels). A glimpse is predicted before it is seen, and a frame after its parts.
	// With a canvas, a frame has neither.
	Predicted, Target *gorgonia.Node
	// Drawing is the canvas after the step, if there is one.
	Drawing Drawing
	// Vectors holds, for a glimpse, the vectors of each level just after it, the top level's first.
	Vectors []Vectors
	// Parts are the steps that the level below took inside this frame.
	Parts []*Step

	chooser Vectors // of the step's level, when it chose the location
}

// Levels returns the steps of each level in the order taken, the top level first. The last are the glimpses.
func (t Trace) Levels() (levels [][]*Step) {
	for steps := t.Steps; len(steps) > 0; {
		levels = append(levels, steps)
		var below []*Step
		for _, step := range steps {
			below = append(below, step.Parts...)
		}
		steps = below
	}
	return levels
}

// Glimpses returns the steps of the bottom level in the order taken.
func (t Trace) Glimpses() []*Step {
	if levels := t.Levels(); len(levels) > 0 {
		return levels[len(levels)-1]
	}
	return nil
}
