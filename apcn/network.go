package apcn

import (
	"errors"
	"fmt"
	"slices"
)

// Network describes an APCN.
type Network struct {
	// Levels runs from the top level down to the one that takes the glimpses.
	Levels []Level `json:"levels"`
	// Option is the size of the vector from which a level generates the action network below it.
	Option int `json:"option"`
	// Hyper describes both hypernetworks of each level.
	Hyper Hypernetwork `json:"hyper"`
	// Scales gives each glimpse several grids of samples, which are the means of squares of these sides; see [glimpse.Sensor].
	Scales []float64 `json:"scales,omitempty"`
	// Encoder holds the filters of 5 × 5 convolutions, each followed by 2 × 2 max pooling,
	// through which a prediction error passes on its way to the state vector.
	Encoder []int `json:"encoder,omitempty"`
	// Decoder holds the hidden widths of the glimpse, reference and task decoders.
	Decoder []int `json:"decoder"`
	// Canvas, unless nil, takes the place of those decoders, except for a task other than reconstruction.
	// Every look then lies on whole pixels.
	Canvas *Canvas `json:"canvas,omitempty"`
	// Cell is the form of every recurrent update.
	Cell Cell `json:"cell"`
	// Slope is that of the rectifiers below zero, outside the cells and the hypernetworks.
	Slope float64 `json:"slope"`
	// Policy says how locations are chosen.
	Policy Policy `json:"policy"`
	// Estimator says how the [Learned] and [Fixed] policies get their gradients.
	Estimator Estimator `json:"estimator,omitempty"`
	// Joint removes the paper's gradient cuts between the state, action and location networks.
	Joint bool `json:"joint,omitempty"`
	// Offsets adds to each step's location a learned offset of its own, which starts as a tiling.
	// Without it, the steps of a frame tend to land on one spot.
	Offsets bool `json:"offsets"`
	// Relative makes each [Learned] location a move from the one before, as an eye's is.
	Relative bool `json:"relative,omitempty"`
	// ReadState makes the task decoder read the state vectors, which the task then trains too,
	// in place of the action vectors.
	ReadState bool `json:"read_state"`
}

// Level describes one level of a [Network].
type Level struct {
	// Steps is the number of looks that the level takes in each step of the level above.
	Steps int `json:"steps"`
	// Size is the side of each look, in pixels: a frame for the level below, or a glimpse.
	Size int `json:"size"`
	// Units is the size of the state vector, and of the action vector.
	Units int `json:"units"`
}

// Policy is a way of choosing locations.
type Policy string

// The policies. All but the first two are baselines.
const (
	// Curious locations are those where the network expects its [Canvas] to be most wrong. It learns
	// what to expect at every pixel at once, so it needs neither exploration nor action networks.
	Curious Policy = "curious"
	// Learned locations come from the action vector.
	Learned Policy = "learned"
	// Fixed locations are learned, but the same for every image.
	Fixed Policy = "fixed"
	// Tiling locations cover as much of the image as they can, from the middle outwards, and never change.
	Tiling Policy = "tiling"
	// Random locations are drawn uniformly, such that a look stays inside its frame.
	Random Policy = "random"
)

// Estimator is a way of estimating a policy's gradient; see package rl.
type Estimator string

// The estimators.
const (
	// Reinforce is the paper's: REINFORCE, with a learned constant for each step as its baseline.
	Reinforce Estimator = ""
	// Critic is REINFORCE with a baseline that depends on the level's vectors.
	Critic Estimator = "critic"
	// LeaveOneOut is REINFORCE with the mean of an image's other rollouts as the baseline.
	// Each image must fill [Rollouts] consecutive rows of the batch; see [rl.Repeat].
	LeaveOneOut Estimator = "leave-one-out"
	// Pathwise differentiates the losses through the sensor and the writer.
	Pathwise Estimator = "pathwise"
)

// Rollouts is the number of times that the [LeaveOneOut] estimator parses each image.
const Rollouts = 2

const (
	// maxGlimpses bounds the size of an unrolled graph.
	maxGlimpses = 1024
	// maxUnits is the side of the largest square matrix that a store holds.
	maxUnits = 1 << 15
)

// Validate reports what is wrong with the description, if anything.
func (n Network) Validate() error {
	if len(n.Levels) == 0 {
		return errors.New("Levels is empty, want at least one level")
	}
	glimpses := 1
	for i, l := range n.Levels {
		if min(l.Steps, l.Size, l.Units) < 1 {
			return fmt.Errorf("Levels[%d] is %+v, want Steps, Size and Units of at least 1", i, l)
		}
		if l.Units > maxUnits {
			return fmt.Errorf("Levels[%d] has %d Units, more than the limit of %d", i, l.Units, maxUnits)
		}
		if i > 0 && l.Size > n.Levels[i-1].Size {
			return fmt.Errorf("Levels[%d] looks at %d × %[2]d pixels, more than the %d × %[3]d of its frame", i, l.Size, n.Levels[i-1].Size)
		}
		if glimpses *= min(l.Steps, maxGlimpses+1); glimpses > maxGlimpses {
			return fmt.Errorf("the Steps of the levels multiply to more than the limit of %d glimpses", maxGlimpses)
		}
	}
	if len(n.Levels) > 1 && min(n.Option, n.Hyper.Bottleneck) < 1 {
		return fmt.Errorf("Option is %d and Hyper.Bottleneck %d, want at least 1 when there are several levels", n.Option, n.Hyper.Bottleneck)
	}
	// Each layer halves the sides of a glimpse.
	if size := n.Levels[len(n.Levels)-1].Size; size>>len(n.Encoder) == 0 || len(n.Encoder) > 0 && slices.Min(n.Encoder) < 1 {
		return fmt.Errorf("Encoder is %v, want at least 1 filter in a layer, and no more layers than can halve a glimpse of %d × %[2]d pixels", n.Encoder, size)
	}
	if policies := []Policy{Curious, Learned, Fixed, Tiling, Random}; !slices.Contains(policies, n.Policy) {
		return fmt.Errorf("Policy is %q, want one of %q", n.Policy, policies)
	}
	if estimators := []Estimator{Reinforce, Critic, LeaveOneOut, Pathwise}; !slices.Contains(estimators, n.Estimator) {
		return fmt.Errorf("Estimator is %q, want one of %q", n.Estimator, estimators)
	}
	return n.validateCanvas()
}

func (n Network) validateCanvas() error {
	switch c := n.Canvas; {
	case c == nil && n.Policy == Curious:
		return fmt.Errorf("Policy is %q, which needs a Canvas", n.Policy)
	case c == nil:
	case len(n.Scales) > 0:
		return fmt.Errorf("Scales is %v, but a Canvas takes glimpses at one sample a pixel", n.Scales)
	case c.Margin < 0 || c.Margin > maxUnits:
		return fmt.Errorf("Canvas.Margin is %d, want 0 to %d", c.Margin, maxUnits)
	case len(c.Part) == 0 || slices.Min(slices.Concat(c.Part, c.Whole)) < 1:
		return fmt.Errorf("Canvas.Part is %v and Canvas.Whole %v, want at least one layer in Part, and widths of at least 1", c.Part, c.Whole)
	case !(c.Halt >= 0 && c.Halt < 1):
		return fmt.Errorf("Canvas.Halt is %v, want a mean squared error of at least 0 and below 1", c.Halt)
	case c.Halt > 0 && n.Policy != Curious:
		return fmt.Errorf("Canvas.Halt is %v with the Policy %q, but halting needs %q", c.Halt, n.Policy, Curious)
	}
	return nil
}

// acts reports whether the network has action vectors. With a canvas, only the learned policy reads them.
func (n Network) acts() bool { return n.Canvas == nil || n.Policy == Learned }

// explores reports whether locations are drawn about a mean that is learned.
func (n Network) explores() bool { return n.Policy == Learned || n.Policy == Fixed }

// Glimpses returns the number of glimpses in a parse, not counting the initial one.
func (n Network) Glimpses() int {
	count := 1
	for _, l := range n.Levels {
		count *= l.Steps
	}
	return count
}
