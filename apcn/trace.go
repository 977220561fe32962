package apcn

import (
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
)

// Vectors is a level's recurrent activity: R and A at the top, r and a below. Both are (B, Units).
type Vectors struct{ State, Action *gorgonia.Node }

// Trace holds the nodes of an unrolled parse of a batch.
type Trace struct {
	// First is the initial glimpse. Its Vectors are those before any other.
	First *Step
	// Steps are those of the top level.
	Steps []*Step
}

// Step is one look of one level.
type Step struct {
	// Mean is where the policy meant to look, and Location where it did, in the parent's frame: (B, 2).
	Mean, Location *gorgonia.Node
	// LogProb is the log-probability of Location, (B), or nil if the policy has nothing to learn.
	LogProb *gorgonia.Node
	// Limit is the largest location that keeps the look inside the parent's frame.
	Limit [2]float64
	// Frame is what the look saw, and where that is in the image.
	Frame glimpse.Frame
	// Predicted is the decoder's version of the look, at the size of a glimpse, and Target the true
	// one: (B, pixels). A glimpse is predicted before it is seen, and a frame after its parts.
	Predicted, Target *gorgonia.Node
	// Vectors holds, for a glimpse, the vectors of each level just after it, the top level's first.
	Vectors []Vectors
	// Parts are the steps that the level below took inside this frame.
	Parts []*Step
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
