package apcn

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/rl"
)

// look chooses the location of step t of p from the action vector, and looks there.
func (u *unroller) look(p program, t int, action *gorgonia.Node) *Step {
	level := len(p.path)
	s, sensor := u.scope(level).Sub("policy"), u.sensor(level)
	step := &Step{Limit: p.frame.Limit(sensor)}
	index := u.index(append(slices.Clone(p.path), t))
	offset := func() *gorgonia.Node {
		return s.Param(fmt.Sprint("offset", index), func(xy []float32, _ uint64) { u.tiling().locate(xy, level, index) }, 1, 2)
	}
	switch u.Policy {
	case Random:
		step.Mean = glimpse.Anywhere(s, u.batch, step.Limit)
	case Tiling:
		step.Mean = s.Broadcast(s.Stop(offset()), u.batch, 2)
	case Fixed:
		step.Mean = s.Broadcast(offset(), u.batch, 2)
	case Learned:
		if step.Mean = p.where(s.Stop(action)); u.Offsets {
			step.Mean = s.Add(step.Mean, offset())
		}
	}
	step.Location = step.Mean
	if u.Policy == Learned || u.Policy == Fixed {
		step.Location, step.LogProb = rl.Gaussian{Sigma: u.Noise}.Sample(s, step.Mean)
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
