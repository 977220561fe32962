package apcn

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/rl"
)

// look chooses the location of step t of p, and looks there. The location before it in the frame is last, or nil.
func (u *unroller) look(p program, t int, v Vectors, last *gorgonia.Node) *Step {
	if u.s.Err() != nil {
		return &Step{Location: u.s.Failed(), Frame: glimpse.Whole(u.s, nil)}
	}
	level := len(p.path)
	s, sensor := u.scope(level).Sub("policy"), u.sensor(level)
	step := &Step{Limit: p.frame.Limit(sensor), chooser: v}
	index := u.index(append(slices.Clone(p.path), t))
	offset := func() *gorgonia.Node {
		return s.Param(fmt.Sprint("offset", index), func(xy []float32, _ uint64) { u.tiling().locate(xy, level, index) }, 1, 2)
	}
	switch u.Policy {
	case Curious:
		expected := s.Reshape(u.region(p).read(s, u.drawing.Expected(s)), array.With(p.frame.Pixels.Shape(), 3, 1)...)
		step.Mean = glimpse.Peak(s, expected, sensor.Size)
	case Random:
		step.Mean = glimpse.Anywhere(s, u.batch, step.Limit)
	case Tiling:
		step.Mean = s.Broadcast(s.Stop(offset()), u.batch, 2)
	case Fixed:
		step.Mean = s.Broadcast(offset(), u.batch, 2)
	case Learned:
		if step.Mean = p.where(u.cutAction(v.Action)); u.Offsets {
			step.Mean = s.Add(step.Mean, offset())
		}
		if u.Relative && last != nil {
			step.Mean = s.Add(step.Mean, last)
		}
	}
	switch noise := (rl.Gaussian{Sigma: u.Noise}); {
	case !u.explores():
		step.Location = step.Mean
	case u.Estimator == Pathwise:
		step.Location = noise.Perturb(s, step.Mean)
	default:
		step.Location, step.LogProb = noise.Sample(s, step.Mean)
	}
	if u.Canvas != nil && u.Policy != Curious {
		step.Location = p.frame.Snap(s, sensor, step.Location)
	}
	step.Frame = p.frame.Look(s, sensor, step.Location)
	return step
}

// index numbers the step at path among all the steps of its level.
func (n Network) index(path []int) (index int) {
	for level, t := range path {
		index = index*n.Levels[level].Steps + t
	}
	return index
}
