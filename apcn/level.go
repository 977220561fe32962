package apcn

import (
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
)

// run unrolls one level inside one frame, and returns its steps and its last vectors.
func (u *unroller) run(p program) ([]*Step, Vectors) {
	level := len(p.path)
	v, steps := u.begin(p), make([]*Step, u.Levels[level].Steps)
	var last *gorgonia.Node
	if level == 0 {
		last = u.first.Location
	}
	for t := range steps {
		if level == 0 {
			v = u.between(t, v)
		}
		step := u.look(p, t, v, last)
		if level == len(u.Levels)-1 {
			v = u.see(p, step, v)
		} else {
			v = u.explore(p, t, step, v)
		}
		steps[t], step.Drawing, last = step, u.drawing, step.Location
	}
	return steps, v
}

// begin returns a level's first vectors in a frame. At the top, it also draws the initial glimpse.
func (u *unroller) begin(p program) (v Vectors) {
	level := len(p.path)
	s, units, bottom := u.scope(level), u.Levels[level].Units, level == len(u.Levels)-1
	v.State = u.rectified(s.Sub("state/init"), units, p.origin...)
	if level == 0 && u.Canvas != nil {
		u.drawPart(s.Sub("state/first"), u.first, v.State)
		u.drawWhole(p, v.State)
		u.first.Drawing = u.drawing
	}
	if u.acts() {
		// Nothing has come back yet from the level below, or from the canvas.
		var none gorgonia.Nodes
		if !bottom {
			none = append(none, s.Constant([]int{u.batch, units}))
		}
		if hidden := u.decoder(level); len(hidden) > 0 {
			none = append(none, s.Constant([]int{u.batch, hidden[len(hidden)-1]}))
		}
		v.Action = u.act(p, Vectors{v.State, s.Constant([]int{u.batch, units})}, none...)
	}
	if bottom && u.first.Vectors == nil {
		u.first.Vectors = append(slices.Clone(p.vectors), v)
	}
	return v
}

// decoder returns the hidden widths of the decoder with which a level draws, if it does.
func (n Network) decoder(level int) []int {
	switch {
	case n.Canvas == nil:
		return nil
	case level == len(n.Levels)-1:
		return n.Canvas.Part
	}
	return n.Canvas.Whole
}

// between does what the pass and halting ask for before step t of the top level.
func (u *unroller) between(t int, v Vectors) Vectors {
	u.blind = u.Blind != nil && u.Blind(t)
	if u.Edit != nil {
		old := Memory{v, u.drawing}
		if m := u.Edit(t, old); m.fits(u.s, old) {
			v, u.drawing = m.Vectors, m.Drawing
		}
	}
	if t > 0 {
		u.going = u.goesOn()
	}
	return v
}

// act returns the next action vector: a ← fₐ(a, r, feedback…). Feedback that is nil is left out.
func (u *unroller) act(p program, v Vectors, feedback ...*gorgonia.Node) *gorgonia.Node {
	inputs := gorgonia.Nodes{u.cutState(v.State)}
	for _, x := range feedback {
		if x != nil {
			inputs = append(inputs, x)
		}
	}
	return u.Cell.Update(u.scope(len(p.path)), p.fa, v.Action, inputs...)
}

// see updates the bottom level's vectors with a glimpse: ε = g − D(r, L, l) (equation 1), and r ← fₛ(r, ε, l).
func (u *unroller) see(p program, step *Step, v Vectors) Vectors {
	level := len(p.path)
	s := u.scope(level)
	step.Target = s.Flatten(step.Frame.Pixels)
	if u.Canvas == nil {
		step.Predicted = u.predict(p, step, v.State)
	} else {
		step.Predicted = region{step.Frame.Centre, u.Levels[level].Size}.read(s, u.drawing.Picture)
	}
	surprise := s.Minus(step.Target, step.Predicted)
	if u.blind {
		surprise = s.Constant(surprise.Shape())
	}
	v.State = u.Cell.Update(s, p.fs, v.State, u.encode(s.Sub("state/encoder"), surprise, step.Frame), step.Location)
	var drawn *gorgonia.Node
	if u.Canvas != nil {
		drawn = u.drawPart(s.Sub("state/draw"), step, v.State)
	}
	if u.acts() {
		v.Action = u.act(p, v, u.cutState(drawn))
	}
	step.Vectors = append(slices.Clone(p.vectors), v)
	return v
}

// encode returns the features (B, n) of the error (B, pixels) in predicting a glimpse.
func (u *unroller) encode(s *nn.Scope, surprise *gorgonia.Node, seen glimpse.Frame) *gorgonia.Node {
	if len(u.Encoder) == 0 {
		return surprise
	}
	x := s.Reshape(surprise, seen.Pixels.Shape()...)
	for i, filters := range u.Encoder {
		x = nn.Conv{Filters: filters, Size: 5, Pad: 2, Gain: math.Sqrt2}.Apply(s.Sub(fmt.Sprint(i)), x)
		x = s.LeakyReLU(nn.MaxPool{Size: 2}.Apply(s, x), u.Slope)
	}
	return s.Flatten(x)
}

// explore runs the level below in the frame of step t, and takes in its last vectors: R ← Fₛ(R, ρₛ(r), L), and A ← Fₐ(A, R, ρₐ(a)).
func (u *unroller) explore(p program, t int, step *Step, v Vectors) Vectors {
	level := len(p.path)
	s, units := u.scope(level), u.Levels[level].Units
	var below Vectors
	step.Parts, below = u.run(u.generate(p, t, step, v))
	v.State = u.Cell.Update(s, p.fs, v.State, u.rectified(s.Sub("state/feedback"), units, below.State), step.Location)
	var drawn *gorgonia.Node
	if u.Canvas != nil {
		drawn = u.drawWhole(p, v.State)
	}
	if u.acts() {
		v.Action = u.act(p, v, u.rectified(s.Sub("action/feedback"), units, below.Action), u.cutState(drawn))
	}
	if u.Canvas == nil {
		step.Target = u.shrink(step.Frame, level)
		step.Predicted = u.predict(p, step, v.State)
	}
	return v
}

// predict is the paper's decoder D: a step's target, from the state vector and the locations of the step and its frames.
func (u *unroller) predict(p program, step *Step, state *gorgonia.Node) *gorgonia.Node {
	decoder := nn.MLP{Units: append(slices.Clone(u.Decoder), width(step.Target)), Slope: u.Slope, Gain: 0.1}
	return decoder.Apply(u.scope(len(p.path)).Sub("state/decoder"), slices.Concat(gorgonia.Nodes{state}, p.locations, gorgonia.Nodes{step.Location})...)
}

// generate returns the program for the level below p, in step t: θₛ = Hₛ(R, L) and θₐ = Hₐ(z).
func (u *unroller) generate(p program, t int, step *Step, v Vectors) program {
	level := len(p.path)
	s := u.scope(level)
	below := program{
		frame:     step.Frame,
		origin:    gorgonia.Nodes{v.State},
		vectors:   append(slices.Clone(p.vectors), v),
		locations: append(slices.Clone(p.locations), step.Location),
		path:      append(slices.Clone(p.path), t),
	}
	below.fs = u.Hyper.Apply(s.Sub("state/hyper"), v.State, step.Location).Layer("update", u.update(level+1))
	if u.acts() {
		option := nn.Dense{Units: u.Option}.Apply(s.Sub("action/option"), u.cutAction(v.Action))
		action := u.Hyper.Apply(s.Sub("action/hyper"), rl.Gaussian{Sigma: u.Noise}.Perturb(s.Sub("action/option"), option))
		below.fa, below.where = action.Layer("update", u.update(level+1)), action.Layer("where", locationLayer)
	}
	return below
}

// shrink returns a frame of the given level at the size of a glimpse, flattened.
func (u *unroller) shrink(frame glimpse.Frame, level int) *gorgonia.Node {
	size := u.Levels[len(u.Levels)-1].Size
	sensor := glimpse.Sensor{Size: size, Scales: []float64{float64(u.Levels[level].Size) / float64(size)}}
	return u.s.Flatten(sensor.At(u.s, frame.Pixels, u.s.Constant([]int{u.batch, 2})))
}
