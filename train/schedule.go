package train

import (
	"errors"
	"fmt"
	"math"
)

// Schedule is a number that changes over a run, such as a learning rate, a
// temperature or the weight of a loss. It runs in straight lines through its
// points, and is level before the first and after the last. Two points at one
// progress make a jump. The nil Schedule is 0 throughout.
type Schedule []Point

// Point is a corner of a [Schedule].
type Point struct {
	Progress float64 `json:"progress"` // from 0 at the start of a run to 1 at its end
	Value    float64 `json:"value"`
}

// Constant is value throughout.
func Constant(value float64) Schedule {
	return Schedule{{0, value}}
}

// Linear moves from one value to another over the whole run.
func Linear(from, to float64) Schedule {
	return Ramp(from, to, 0, 1)
}

// Ramp moves from one value to another while progress goes from start to end.
func Ramp(from, to, start, end float64) Schedule {
	return Schedule{{start, from}, {end, to}}
}

// WarmupDecay rises from 0 to peak over the share warmup of the run, and falls
// back to 0 over the rest.
func WarmupDecay(peak, warmup float64) Schedule {
	return Schedule{{0, 0}, {warmup, peak}, {1, 0}}
}

// At returns the value at a progress between 0 and 1.
func (s Schedule) At(progress float64) float64 {
	if len(s) == 0 {
		return 0
	}
	a := s[0]
	if progress < a.Progress {
		return a.Value
	}
	for _, b := range s[1:] {
		if progress < b.Progress {
			t := (progress - a.Progress) / (b.Progress - a.Progress)
			return a.Value + t*(b.Value-a.Value)
		}
		a = b
	}
	return a.Value
}

// Validate checks that s has points, that their values are finite, and that
// their progress lies between 0 and 1 and never falls.
func (s Schedule) Validate() error {
	if len(s) == 0 {
		return errors.New("the schedule has no points")
	}
	earliest := 0.0
	for i, p := range s {
		if !finite(p.Progress) || p.Progress < earliest || p.Progress > 1 {
			return fmt.Errorf("point %d has progress %v, want %v to 1", i, p.Progress, earliest)
		}
		if !finite(p.Value) {
			return fmt.Errorf("point %d has the value %v", i, p.Value)
		}
		earliest = p.Progress
	}
	return nil
}

func finite(x float64) bool {
	return !math.IsNaN(x) && !math.IsInf(x, 0)
}
