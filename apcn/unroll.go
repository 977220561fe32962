package apcn

import (
	"fmt"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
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
	// Edit, unless nil, may replace the top level's memory before each of its steps.
	Edit func(step int, m Memory) Memory
	// Layers, unless nil, builds the layers of a canvas's decoders in place of dense ones:
	// (B, units) from inputs (B, nᵢ), with a nonlinearity if the layer is hidden.
	Layers func(s *nn.Scope, units int, hidden bool, inputs ...*gorgonia.Node) *gorgonia.Node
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
	u.tiling = sync.OnceValue(func() *tiling { return newTiling(n.Levels, [2]int{shape[2], shape[1]}, n.Canvas != nil) })
	if pass.First != nil && s.Want("Pass.First", pass.First, u.batch, 2) {
		u.first.Location = pass.First
	}
	bottom := u.sensor(len(n.Levels) - 1)
	if n.Canvas != nil {
		u.drawing, u.first.Location = blank(s, shape), whole.Snap(s, bottom, u.first.Location)
	}
	u.first.Frame = whole.Look(s, bottom, u.first.Location)
	at := u.scope(0)
	steps, last := u.run(program{
		frame:  whole,
		fs:     Static(at.Sub("state/update"), u.update(0)),
		fa:     Static(at.Sub("action/update"), u.update(0)),
		where:  Static(at.Sub("policy/where"), locationLayer),
		origin: gorgonia.Nodes{s.Flatten(u.first.Frame.Pixels), u.first.Location},
	})
	trace := Trace{u.first, steps, Memory{last, u.drawing}, u.goesOn(), images}
	if s.Err() != nil {
		return Trace{}
	}
	return trace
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

	drawing Drawing        // the canvas so far
	going   *gorgonia.Node // what goesOn said before this step of the top level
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
	if level < len(u.Levels)-1 {
		return glimpse.Sensor{Size: u.Levels[level].Size}
	}
	return glimpse.Sensor{Size: u.Levels[level].Size, Scales: u.Scales, Average: true}
}

// cutState is the gradient cut between the state networks and the action networks.
func (u *unroller) cutState(x *gorgonia.Node) *gorgonia.Node {
	if u.Joint || x == nil {
		return x
	}
	return u.s.Stop(x)
}

// cutAction is that between an action vector and what it chooses. With a canvas, nothing else would train the vector.
func (u *unroller) cutAction(x *gorgonia.Node) *gorgonia.Node {
	if u.Canvas != nil {
		return x
	}
	return u.cutState(x)
}

func (u *unroller) update(level int) nn.Dense { return nn.Dense{Units: u.Levels[level].Units} }

// rectified is a one-layer network.
func (u *unroller) rectified(s *nn.Scope, units int, inputs ...*gorgonia.Node) *gorgonia.Node {
	return s.LeakyReLU(nn.Dense{Units: units}.Apply(s, inputs...), u.Slope)
}

// width returns the size of the last axis, or 0 for the placeholder that follows an error.
func width(x *gorgonia.Node) int {
	if shape := x.Shape(); len(shape) > 0 {
		return shape[len(shape)-1]
	}
	return 0
}
