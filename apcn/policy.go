package apcn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
)

// look chooses the location of step t of p from the action vector, and looks there.
func (u *unroller) look(p program, t int, action *gorgonia.Node) *Step {
	level := len(p.path)
	s, sensor := u.scope(level).Sub("policy"), u.sensor(level)
	step := &Step{Limit: p.frame.Limit(sensor)}
	path := append(slices.Clone(p.path), t)
	tile := u.tile(path, p.frame)
	offset := func() *gorgonia.Node {
		return s.Param(fmt.Sprint("offset", u.index(path)), nn.Values(tile[:]...), 1, 2)
	}
	switch u.Policy {
	case Random:
		step.Mean = glimpse.Anywhere(s, u.batch, step.Limit)
	case Tiling:
		step.Mean = s.Constant([]int{u.batch, 2}, tile[:]...)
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

// tile returns where the tiling puts the step at path, in its parent's frame.
func (n Network) tile(path []int, parent glimpse.Frame) (location [2]float32) {
	if len(parent.Pixels.Shape()) != 4 {
		return location
	}
	var spot, pixels [2]float64 // from the centres of the parent and of the image
	for level, t := range path {
		spot = spread(n.Levels[level], pixels)[t]
		pixels = [2]float64{pixels[0] + spot[0], pixels[1] + spot[1]}
	}
	shape, limit := parent.Pixels.Shape(), parent.Limit(glimpse.Sensor{Size: n.Levels[len(path)-1].Size})
	for axis, side := range []int{shape[2], shape[1]} {
		location[axis] = float32(max(-limit[axis], min(limit[axis], 2*spot[axis]/float64(side))))
	}
	return location
}

// spread places a level's looks side by side about the centre of their frame, in pixels. They take those
// cells of a square grid that are nearest the middle of the image, from which the frame is away by centre.
// A few looks that fill no square form a ring in the middle of the image, as a corner would be left out.
func spread(l Level, centre [2]float64) (spots [][2]float64) {
	side, size := int(math.Ceil(math.Sqrt(float64(l.Steps)))), float64(l.Size)
	if centre == [2]float64{} && l.Steps < side*side && side <= 2 {
		for t := range l.Steps {
			x, y := math.Sincos(2 * math.Pi * float64(t) / float64(l.Steps))
			spots = append(spots, [2]float64{0.4 * size * x, -0.4 * size * y})
		}
		return spots
	}
	for cell := range side * side {
		x, y := float64(cell%side)-float64(side-1)/2, float64(cell/side)-float64(side-1)/2
		spots = append(spots, [2]float64{x * size, y * size})
	}
	away := func(spot [2]float64) float64 { return math.Hypot(centre[0]+spot[0], centre[1]+spot[1]) }
	slices.SortStableFunc(spots, func(a, b [2]float64) int { return cmp.Compare(away(a), away(b)) })
	return spots[:l.Steps]
}
