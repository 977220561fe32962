package sblwta

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// Config describes a classifier and how it learns. Start from [Default] or [Paper], and change what you need.
type Config struct {
	// Input is the shape of the model's input, and how an image is brought to it.
	Input   prep.Spec `json:"input"`
	Classes []string  `json:"classes"`
	// Layers ends with the [Output] layer.
	Layers Stack `json:"layers"`
	Prior  Prior `json:"prior"`
	// Temperature is that of the gates and winners over a run, and KL a factor on all KL terms.
	Temperature train.Schedule `json:"temperature"`
	KL          train.Schedule `json:"kl"`
	// Examples is the least size that a training set counts as. The ELBO weighs the KL terms
	// against a sum over the examples, and would prune a network for a few hundred to nothing.
	Examples int `json:"examples,omitempty"`
	// Contrast is [Pass.Contrast].
	Contrast float64 `json:"contrast,omitempty"`
	// Threshold is τ: a gate whose probability is below it is omitted.
	Threshold float64 `json:"threshold"`
	// Keep holds, for the first layers or all, the number of gates that stay open, or 0 to leave that to the Threshold.
	// A convolution has a gate for each block, and a dense layer one for each input of each block.
	// For a hidden layer of [Gridded] weights it is the number of blocks. Those beyond it fade early, which makes training faster, or else go at the Cut.
	Keep []int `json:"keep,omitempty"`
	// MaxBytes, unless zero, is the size that the packed file may have. Training then finds the factor
	// on the KL terms that meets it, starting from the Prior's. It needs [Gridded] weights.
	MaxBytes int `json:"max_bytes,omitempty"`
	// Cut is the share of a run after which the gates are settled, open or closed, or the weights are rounded to their grid, and the rest is fine-tuning.
	// With 1, the gates learn to the end.
	Cut float64 `json:"cut"`
	// GateRate and SigmaRate multiply the learning rate of the gates and sticks, and of the weights' deviations.
	GateRate  float64 `json:"gate_rate"`
	SigmaRate float64 `json:"sigma_rate"`
	// Decay is AdamW's weight decay on the means.
	Decay float64 `json:"decay,omitempty"`
	// Muon trains the means of the smaller hidden layers by [nn.Adam.Muon], which helps convolutions on photographs.
	Muon bool `json:"muon,omitempty"`
	// Seed decides the initial weights and the noise.
	Seed uint64 `json:"seed"`
}

// Default returns the configuration that the library recommends for some hidden layers, to which it adds the output layer.
// Its weights are [Gridded], which gives a far smaller file than [Paper] at the same error. Set MaxBytes to choose how small.
func Default(input prep.Spec, classes []string, hidden Stack) Config {
	c := Paper(input, classes, hidden).WithWeights(Gridded)
	c.Prior.Weights, c.Examples, c.KL, c.Cut = 0.1, 50_000, train.Ramp(0, 1, 0, 0.05), 0.8
	if c.Layers[0].Kernel > 0 {
		c.Contrast = 8
	}
	if input.Kind == prep.Photo {
		c.Prior.Weights, c.Muon = 0.02, true
	}
	return c
}

// Paper returns the poster's model on some hidden layers, to which it adds the output layer.
// For photographs, the first layer's Centre is 0.5 unless it has one.
func Paper(input prep.Spec, classes []string, hidden Stack) Config {
	layers := append(slices.Clone(hidden), Output(len(classes)))
	if input.Kind == prep.Photo {
		layers[0].Centre = cmp.Or(layers[0].Centre, 0.5)
	}
	return Config{
		Input: input, Classes: classes, Layers: layers,
		Prior:       Prior{Alpha: 1, Sigma: 1, Weights: 0.03, Gates: 0.05, ByGate: true},
		Temperature: train.Linear(1, 0.5),
		KL:          train.Ramp(0, 1, 0, 0.2),
		Contrast:    4, Threshold: 0.5, Cut: 0.7,
		GateRate: 30, SigmaRate: 10,
	}
}

// WithWeights returns the configuration with another kind of weights in every layer, for the poster's baselines.
func (c Config) WithWeights(kind Weights) Config {
	c.Layers = slices.Clone(c.Layers)
	for i := range c.Layers {
		c.Layers[i].Weights = kind
	}
	return c
}

// validate checks what building a graph does not.
func (c Config) validate() error {
	if err := c.Input.Validate(); err != nil {
		return fmt.Errorf("Input: %w", err)
	}
	if len(c.Classes) < 2 {
		return fmt.Errorf("Classes is %q, want at least two", c.Classes)
	}
	if len(c.Layers) == 0 {
		return errors.New("Layers is empty, want at least the output layer")
	}
	if out, want := c.Layers[len(c.Layers)-1], Output(len(c.Classes)); out.Blocks != want.Blocks || out.Activation != want.Activation || out.Kernel != 0 {
		return fmt.Errorf("the last of the Layers is %+v, want Output(%d)", out, want.Blocks)
	}
	for name, schedule := range map[string]train.Schedule{"Temperature": c.Temperature, "KL": c.KL} {
		if err := schedule.Validate(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if i := slices.IndexFunc(c.Temperature, func(p train.Point) bool { return p.Value <= 0 }); i >= 0 {
		return fmt.Errorf("Temperature reaches %v, want it above 0 throughout", c.Temperature[i].Value)
	}
	if i := slices.IndexFunc(c.KL, func(p train.Point) bool { return p.Value < 0 }); i >= 0 {
		return fmt.Errorf("KL reaches %v, want it at least 0 throughout", c.KL[i].Value)
	}
	if !(c.Threshold >= 0 && c.Threshold < 1 && c.Cut >= 0 && c.Cut <= 1) {
		return fmt.Errorf("Threshold is %v and Cut %v, want both from 0 to 1, and the Threshold below 1", c.Threshold, c.Cut)
	}
	if len(c.Keep) > len(c.Layers) || slices.ContainsFunc(c.Keep, func(n int) bool { return n < 0 }) {
		return fmt.Errorf("Keep is %v, want a count of at least 0 for at most each of the %d layers", c.Keep, len(c.Layers))
	}
	for i, keep := range c.Keep {
		if l := c.Layers[i]; l.Weights == Gridded && keep > 0 && keep < l.Blocks && !c.closes(i) {
			return fmt.Errorf("Keep is %v, but layer %d cannot lose blocks: with %s weights it needs a next layer that has them too, and no Centre", c.Keep, i, Gridded)
		}
	}
	if c.Examples < 0 {
		return fmt.Errorf("Examples is %d, want at least 0", c.Examples)
	}
	if c.MaxBytes < 0 || c.MaxBytes > 0 && (c.Prior.Weights == 0 || slices.ContainsFunc(c.Layers, func(l Layer) bool { return l.Weights != Gridded })) {
		return fmt.Errorf("MaxBytes is %d, want 0, or a positive size with %s weights in every layer and Prior.Weights above 0", c.MaxBytes, Gridded)
	}
	p := c.Prior
	if all := []float64{p.Alpha, p.Sigma, p.Weights, p.Gates, p.Winners, c.Contrast, c.Decay, c.GateRate, c.SigmaRate}; !(slices.Min(all) >= 0 && slices.Max(all) < math.MaxFloat32) {
		return fmt.Errorf("Prior is %+v, Contrast %v, Decay %v, GateRate %v and SigmaRate %v, want finite numbers of at least 0", p, c.Contrast, c.Decay, c.GateRate, c.SigmaRate)
	}
	return nil
}
