package apcn

import (
	"fmt"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
)

// Pass holds what differs between training, evaluation and experiments on one network.
// The zero value evaluates.
type Pass struct {
	// Noise is the deviation of the exploration noise on locations and options, a scalar. Nil means none.
	Noise *gorgonia.Node
	// First is the location of the initial glimpse, (B, 2). Nil means the centre; see [RandomStart].
	First *gorgonia.Node
	// Blind, unless nil, says whether a step of the top level goes without the image.
	// Its prediction errors are then zero, and the network imagines its glimpses.
	Blind func(step int) bool
	// Edit, unless nil, may replace the top level's vectors before each of its steps.
	Edit func(step int, v Vectors) Vectors
}

// RandomStart draws the paper's initial locations, uniform in ±0.5: (batch, 2).
func RandomStart(s *nn.Scope, batch int) *gorgonia.Node {
	return glimpse.Anywhere(s.Sub("start"), batch, [2]float64{0.5, 0.5})
}

// Unroll builds the parse of images (B, H, W, C). After an error, the trace is empty.
func (n Network) Unroll(s *nn.Scope, images *gorgonia.Node, pass Pass) Trace {
	if err := n.Validate(); err != nil {
		s.Fail(err)
	}
	whole := glimpse.Whole(s, images)
	if s.Err() != nil {
		return Trace{}
	}
	shape, top := images.Shape(), n.Levels[0]
	if top.Size > min(shape[1], shape[2]) {
		s.Fail(fmt.Errorf("Levels[0] looks at %d × %[1]d pixels, more than images of shape %v have", top.Size, shape))
		return Trace{}
	}
	u := &unroller{Network: n, Pass: pass, s: s, batch: shape[0], first: &Step{Location: whole.Centre}}
	u.tiling = sync.OnceValue(func() *tiling { return newTiling(n.Levels, [2]int{shape[2], shape[1]}) })
	if pass.First != nil && s.Want("Pass.First", pass.First, u.batch, 2) {
		u.first.Location = pass.First
	}
	u.first.Frame = whole.Look(s, u.sensor(len(n.Levels)-1), u.first.Location)
	at := u.scope(0)
	steps, _ := u.run(program{
		frame:  whole,
		fs:     Static(at.Sub("state/update"), u.update(0)),
		fa:     Static(at.Sub("action/update"), u.update(0)),
		where:  Static(at.Sub("policy/where"), locationLayer),
		origin: gorgonia.Nodes{s.Flatten(u.first.Frame.Pixels), u.first.Location},
	})
	if s.Err() != nil {
		return Trace{}
	}
	return Trace{u.first, steps}
}

// unroller is one call of Unroll.
type unroller struct {
	Network
	Pass
	s      *nn.Scope
	batch  int
	first  *Step
	blind  bool
	tiling func() *tiling
}

// program is a level at work in one frame: its networks, and what the levels above have done.
type program struct {
	frame         glimpse.Frame
	fs, fa, where Layer
	origin        gorgonia.Nodes // what the state vector starts from
	vectors       []Vectors      // of each level above
	locations     gorgonia.Nodes // of each frame around this one, and of this one
	path          []int          // the step that each level above is at
}

var locationLayer = nn.Dense{Units: 2, Gain: 0.01}

func (u *unroller) scope(level int) *nn.Scope { return u.s.Sub(fmt.Sprint("level", level)) }

func (u *unroller) sensor(level int) glimpse.Sensor {
	return glimpse.Sensor{Size: u.Levels[level].Size}
}

func (u *unroller) update(level int) nn.Dense { return nn.Dense{Units: u.Levels[level].Units} }

// rectified is a one-layer network.
func (u *unroller) rectified(s *nn.Scope, units int, inputs ...*gorgonia.Node) *gorgonia.Node {
	return s.LeakyReLU(nn.Dense{Units: units}.Apply(s, inputs...), u.Slope)
}

func (n Network) decode(s *nn.Scope, outputs int, inputs ...*gorgonia.Node) *gorgonia.Node {
	return nn.MLP{Units: append(slices.Clone(n.Decoder), outputs), Slope: n.Slope, Gain: 0.1}.Apply(s, inputs...)
}

// run unrolls one level inside one frame, and returns its steps and its last vectors.
func (u *unroller) run(p program) ([]*Step, Vectors) {
	level := len(p.path)
	s, units, bottom := u.scope(level), u.Levels[level].Units, level == len(u.Levels)-1
	zero := s.Constant([]int{u.batch, units})
	act := func(a, r *gorgonia.Node, feedback ...*gorgonia.Node) *gorgonia.Node {
		return u.Cell.Update(s, p.fa, a, append(gorgonia.Nodes{s.Stop(r)}, feedback...)...)
	}

	var v Vectors
	v.State = u.rectified(s.Sub("state/init"), units, p.origin...)
	if bottom {
		v.Action = act(zero, v.State)
		if u.first.Vectors == nil {
			u.first.Vectors = append(slices.Clone(p.vectors), v)
		}
	} else {
		v.Action = act(zero, v.State, zero)
	}

	steps := make([]*Step, u.Levels[level].Steps)
	for t := range steps {
		if level == 0 {
			u.blind = u.Blind != nil && u.Blind(t)
			if u.Edit != nil {
				v = u.Edit(t, v)
			}
		}
		step := u.look(p, t, v.Action)
		locations := append(slices.Clone(p.locations), step.Location)
		if bottom {
			// ε = g − D(r, L, l) (equation 1), and r ← fₛ(r, ε, l).
			step.Target = s.Flatten(step.Frame.Pixels)
			step.Predicted = u.decode(s.Sub("state/decoder"), width(step.Target), append(gorgonia.Nodes{v.State}, locations...)...)
			surprise := s.Minus(step.Target, step.Predicted)
			if u.blind {
				surprise = s.Constant(surprise.Shape())
			}
			v.State = u.Cell.Update(s, p.fs, v.State, surprise, step.Location)
			v.Action = act(v.Action, v.State)
			step.Vectors = append(slices.Clone(p.vectors), v)
		} else {
			// R ← Fₛ(R, ρₛ(r), L), and A ← Fₐ(A, R, ρₐ(a)), from the last vectors of the level below.
			var below Vectors
			step.Parts, below = u.run(u.generate(p, t, v, step.Frame, locations))
			v.State = u.Cell.Update(s, p.fs, v.State, u.rectified(s.Sub("state/feedback"), units, below.State), step.Location)
			v.Action = act(v.Action, v.State, u.rectified(s.Sub("action/feedback"), units, below.Action))
			step.Target = u.shrink(step.Frame, level)
			step.Predicted = u.decode(s.Sub("state/decoder"), width(step.Target), append(gorgonia.Nodes{v.State}, locations...)...)
		}
		steps[t] = step
	}
	return steps, v
}

// generate returns the program for the level below p, in step t: θₛ = Hₛ(R, L) and θₐ = Hₐ(z).
func (u *unroller) generate(p program, t int, v Vectors, frame glimpse.Frame, locations gorgonia.Nodes) program {
	level := len(p.path)
	s := u.scope(level)
	option := rl.Gaussian{Sigma: u.Noise}.Perturb(s.Sub("action/option"), nn.Dense{Units: u.Option}.Apply(s.Sub("action/option"), s.Stop(v.Action)))
	state, action := u.Hyper.Apply(s.Sub("state/hyper"), v.State, locations[level]), u.Hyper.Apply(s.Sub("action/hyper"), option)
	return program{
		frame:     frame,
		fs:        state.Layer("update", u.update(level+1)),
		fa:        action.Layer("update", u.update(level+1)),
		where:     action.Layer("where", locationLayer),
		origin:    gorgonia.Nodes{v.State},
		vectors:   append(slices.Clone(p.vectors), v),
		locations: locations,
		path:      append(slices.Clone(p.path), t),
	}
}

// shrink returns a frame of the given level at the size of a glimpse, flattened.
func (u *unroller) shrink(frame glimpse.Frame, level int) *gorgonia.Node {
	size := u.Levels[len(u.Levels)-1].Size
	sensor := glimpse.Sensor{Size: size, Scales: []float64{float64(u.Levels[level].Size) / float64(size)}}
	return u.s.Flatten(sensor.At(u.s, frame.Pixels, u.s.Constant([]int{u.batch, 2})))
}

// width returns the size of the last axis, or 0 for the placeholder that follows an error.
func width(x *gorgonia.Node) int {
	if shape := x.Shape(); len(shape) > 0 {
		return shape[len(shape)-1]
	}
	return 0
}
