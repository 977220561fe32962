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
	// Decoder holds the hidden widths of the glimpse, reference and task decoders.
	Decoder []int `json:"decoder"`
	// Cell is the form of every recurrent update.
	Cell Cell `json:"cell"`
	// Slope is that of the rectifiers below zero, outside the cells and the hypernetworks.
	Slope float64 `json:"slope"`
	// Policy says how locations are chosen.
	Policy Policy `json:"policy"`
	// Offsets adds to each step's location a learned offset of its own, which starts as a tiling.
	// Without it, the steps of a frame tend to land on one spot.
	Offsets bool `json:"offsets"`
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

// The policies. All but the first are baselines.
const (
	// Learned locations come from the action vector.
	Learned Policy = "learned"
	// Fixed locations are learned, but the same for every image.
	Fixed Policy = "fixed"
	// Tiling locations cover as much of the image as they can, from the middle outwards, and never change.
	Tiling Policy = "tiling"
	// Random locations are drawn uniformly, such that a look stays inside its frame.
	Random Policy = "random"
)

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
	if policies := []Policy{Learned, Fixed, Tiling, Random}; !slices.Contains(policies, n.Policy) {
		return fmt.Errorf("Policy is %q, want one of %q", n.Policy, policies)
	}
	return nil
}

// Glimpses returns the number of glimpses in a parse, not counting the initial one.
func (n Network) Glimpses() int {
	count := 1
	for _, l := range n.Levels {
		count *= l.Steps
	}
	return count
}
