package apcn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// Config describes a model and how it learns. Start from [Default] or [Paper], and change what you need.
type Config struct {
	// Input is the shape of the model's input, and how an image is brought to it.
	Input prep.Spec `json:"input"`
	// Classes makes the model a classifier. Without them, it reconstructs its input.
	Classes []string `json:"classes,omitempty"`
	// Network describes the APCN.
	Network build.Network `json:"network"`
	// Baseline, unless nil, takes the place of Network: the model is the paper's random baseline.
	Baseline *build.RandomBaseline `json:"baseline,omitempty"`
	// Sparse, unless nil, makes the decoders of the Network's canvas SB-LWTA layers.
	Sparse *Sparse `json:"sparse,omitempty"`
	// Loss weighs the terms of the objective.
	Loss build.Weights `json:"loss"`
	// Start is how far from the centre, from 0 to 1, the initial glimpse may lie in training.
	Start float64 `json:"start"`
	// Noise is the deviation of the exploration noise over a run.
	Noise train.Schedule `json:"noise"`
	// PolicyRate is the learning rate of the location networks, as a share of the others'. REINFORCE is noisy,
	// and at the full rate it draws the glimpses together before the decoder has learned to use them.
	PolicyRate float64 `json:"policy_rate"`
	// Clip is the largest norm of a step's gradient, or 0 for no limit.
	Clip float64 `json:"clip"`
	// Muon trains the matrices of up to 256 columns by [nn.Adam.Muon].
	Muon bool `json:"muon,omitempty"`
	// Seed decides the initial weights and the noise.
	Seed uint64 `json:"seed"`
}

// Default returns the configuration that the library recommends for an input. It takes as many glimpses as [Paper], of the same
// size, but every step draws on a canvas, and looks where it expects that canvas to be most wrong. Its frames are wider.
func Default(input prep.Spec) Config {
	c := Paper(input)
	n, side := &c.Network, min(input.Shape.Height, input.Shape.Width)
	top, bottom := &n.Levels[0], &n.Levels[1]
	if top.Size = max(1, side*4/7); side > 28 {
		top.Size = side * 3 / 4
	}
	// A state vector carries a whole glimpse to the canvas.
	units := min(256, max(64, (bottom.Size*bottom.Size*input.Shape.Channels+15)/16*16))
	top.Units, bottom.Units = units, units
	n.Hyper.Hidden, n.Hyper.Bottleneck = []int{64}, 8
	n.Cell, n.Slope, n.Policy = build.Cell{Slope: 0.8}, 0.05, build.Curious
	n.Canvas = &build.Canvas{Margin: (bottom.Size + 1) / 2, Part: []int{128}, Whole: []int{64}}
	c.Loss = build.Weights{Reference: 1, Policy: 1, Final: 3, Edge: 0.01}
	c.Start, c.Muon = 0, true
	return c
}

// Paper returns the paper's APCN-2 for an input. Up to 28 × 28 pixels that is its MNIST model, with
// three frames of three glimpses. Above, it is the Omniglot model, with four frames and a wider bottom level.
// Frames are 14 pixels wide and glimpses 7, or in proportion for images below 28 or above 32 pixels.
func Paper(input prep.Spec) Config {
	side := min(input.Shape.Height, input.Shape.Width)
	frame := max(1, min(side/2, max(14, side*14/32)))
	top, bottom := build.Level{Steps: 3, Size: frame, Units: 256}, build.Level{Steps: 3, Size: (frame + 1) / 2, Units: 32}
	if side > 28 {
		top.Steps, bottom.Units = 4, 64
	}
	return Config{
		Input: input,
		Network: build.Network{
			Levels:  []build.Level{top, bottom},
			Option:  32,
			Hyper:   build.Hypernetwork{Hidden: []int{256, 256}, Bottleneck: 64, Slope: 0.3, Normalise: true},
			Decoder: []int{256, 256},
			Cell:    build.Cell{Slope: 0.3, Residual: true},
			Slope:   0.3,
			Policy:  build.Learned,
			Offsets: true,
		},
		Loss:       build.Weights{Prediction: 0.3, Reference: 20, Policy: 0.001, Task: 1, Final: 40, Edge: 0.01},
		Start:      0.5,
		Noise:      train.Linear(0.02, 0.002),
		PolicyRate: 0.01,
		Clip:       100,
	}
}

// OneLevel returns the paper's APCN-1 with c's budget: the top level's vectors, and all the glimpses in one sequence.
func (c Config) OneLevel() Config {
	if n := c.Network; len(n.Levels) > 0 {
		c.Network.Levels = []build.Level{{Steps: n.Glimpses(), Size: n.Levels[len(n.Levels)-1].Size, Units: n.Levels[0].Units}}
	}
	return c
}

// RandomBaseline returns the paper's RB(T) with c's budget: as many glimpses, the initial one included, and the same decoder.
func (c Config) RandomBaseline() Config {
	if n := c.OneLevel().Network; len(n.Levels) > 0 {
		l := n.Levels[0]
		c.Sparse = nil
		c.Baseline = &build.RandomBaseline{Glimpses: l.Steps + 1, Size: l.Size, Features: []int{l.Units, l.Units}, Decoder: n.Decoder}
	}
	return c
}

// validate checks what building a graph does not.
func (c Config) validate() error {
	if err := c.Input.Validate(); err != nil {
		return fmt.Errorf("Input: %w", err)
	}
	if len(c.Classes) == 1 {
		return fmt.Errorf("Classes is %q, want at least two, or none to reconstruct", c.Classes)
	}
	if err := c.Noise.Validate(); err != nil {
		return fmt.Errorf("Noise: %w", err)
	}
	for _, p := range c.Noise {
		if p.Value <= 0 {
			return fmt.Errorf("Noise reaches %v, want it above 0 throughout", p.Value)
		}
	}
	if !(c.Start >= 0 && c.Start <= 1) {
		return fmt.Errorf("Start is %v, want 0 to 1", c.Start)
	}
	if err := c.Sparse.validate(c); err != nil {
		return err
	}
	l := c.Loss
	if all := []float64{l.Prediction, l.Reference, l.Policy, l.Task, l.Final, l.Edge, c.PolicyRate, c.Clip}; !(slices.Min(all) >= 0 && slices.Max(all) < math.MaxFloat32) {
		return fmt.Errorf("Loss is %+v, PolicyRate %v and Clip %v, want finite numbers of at least 0", l, c.PolicyRate, c.Clip)
	}
	if l.Task+l.Final == 0 {
		return errors.New("Loss.Task and Loss.Final are both 0, so the task would not be learned")
	}
	return nil
}
