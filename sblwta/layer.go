package sblwta

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta/packed"
)

// Layer is a dense or convolutional layer of blocks of competing linear units.
type Layer struct {
	// Blocks is the number of blocks, and Units the number of units in each. ReLU and Linear blocks have one.
	Blocks int `json:"blocks"`
	Units  int `json:"units"`
	// Activation is what a block makes of its units.
	Activation packed.Activation `json:"activation"`
	// Kernel is 0 for a dense layer, or the side of a convolution's kernels. Pad is the width of its border of zeros.
	Kernel int `json:"kernel,omitempty"`
	Pad    int `json:"pad,omitempty"`
	// Pool follows a convolution's activation.
	Pool packed.Pool `json:"pool,omitzero"`
	// Centre is a typical value of the inputs, such as 0.5 for photographs. The layer learns
	// around it, which is faster; a packed file has it as part of the bias.
	Centre float64 `json:"centre,omitempty"`
	// Weights says how much of the model the weights use.
	Weights Weights `json:"weights,omitempty"`
}

// Weights is a kind of weights.
type Weights string

// The kinds of weights. The first is the poster's model, the second is [Default]'s, and the others serve as baselines.
const (
	// Gated weights are Gaussian, behind gates that learn which can be omitted.
	Gated Weights = ""
	// Gridded weights are Gaussian with one learned deviation for the layer, a share of the step to which the file rounds them.
	// Their KL term is the file's code length, which prunes single weights and whole blocks. Fine-tuning settles them on the grid.
	Gridded Weights = "gridded"
	// Ungated weights are Gaussian, and all are kept.
	Ungated Weights = "ungated"
	// Plain weights are ordinary numbers, with no prior.
	Plain Weights = "plain"
	// GatedFreeBias is Gated, except that a kernel's gate does not switch its bias.
	// A pruned kernel then leaves a constant, which cannot always be removed.
	GatedFreeBias Weights = "gated, free bias"
)

// Output returns the linear layer that gives a logit for each class.
func Output(classes int) Layer { return Layer{Blocks: classes, Units: 1, Activation: packed.Linear} }

// form returns the layer as a packed one, without its weights.
func (l Layer) form() *packed.Layer {
	return &packed.Layer{Kernel: l.Kernel, Pad: l.Pad, Blocks: l.Blocks, Units: l.Units, Activation: l.Activation, Pool: l.Pool}
}

func (l Layer) gated() bool { return l.Weights == Gated || l.Weights == GatedFreeBias }

func (l Layer) validate() error {
	switch {
	case l.Blocks < 1 || l.Units < 1 || l.Kernel < 0:
		return fmt.Errorf("Blocks is %d, Units %d and Kernel %d, want at least 1, 1 and 0", l.Blocks, l.Units, l.Kernel)
	case l.Activation > packed.LWTAMaps:
		return fmt.Errorf("Activation is %d, which is none of package packed's", l.Activation)
	case (l.Activation == packed.Linear || l.Activation == packed.ReLU) && l.Units != 1:
		return fmt.Errorf("Units is %d, but a block with the Activation %v has one unit; packed.LWTA makes them compete", l.Units, l.Activation)
	case l.Kernel == 0 && (l.Pad != 0 || l.Pool != packed.Pool{} || l.Activation == packed.LWTAMaps):
		return errors.New("Kernel is 0, but Pad, Pool and the Activation LWTAMaps are for convolutions")
	case !l.gated() && l.Weights != Ungated && l.Weights != Plain && l.Weights != Gridded:
		return fmt.Errorf("Weights is %q, want one of %q", l.Weights, []Weights{Gated, Gridded, Ungated, Plain, GatedFreeBias})
	}
	return nil
}

// Apply returns the layer's output. A dense layer flattens x (B, …) and returns (B, Units·Blocks).
// A convolution takes (B, H, W, C) and returns (B, H', W', Units·Blocks). Maxout leaves only Blocks.
// A nil pass predicts, keeping every gate.
func (l Layer) Apply(s *nn.Scope, pass *Pass, x *gorgonia.Node) *gorgonia.Node {
	if pass == nil {
		pass = &Pass{}
	}
	if err := l.validate(); err != nil {
		return s.Fail(fmt.Errorf("Layer: %w", err))
	}
	if l.Kernel == 0 {
		if x = s.Flatten(x); s.Err() != nil {
			return x
		}
		w, bias := pass.weights(s, l, x.Shape()[1])
		return pass.activate(s, l, s.Linear(w, l.centred(s, w, bias), x))
	}
	if !s.Want("Layer: the input of a convolution", x, nn.Any, nn.Any, nn.Any, nn.Any) {
		return s.Failed()
	}
	channels := x.Shape()[3]
	w, bias := pass.weights(s, l, l.Kernel*l.Kernel*channels)
	y := pass.activate(s, l, s.Convolve(x, s.Reshape(w, l.Kernel, l.Kernel, channels, nn.Any), l.centred(s, w, bias), 1, l.Pad))
	if l.Pool != (packed.Pool{}) {
		y = nn.MaxPool(l.Pool).Apply(s, y)
	}
	return y
}

// centred returns the bias that makes the weights act on the inputs less the Centre.
func (l Layer) centred(s *nn.Scope, w, bias *gorgonia.Node) *gorgonia.Node {
	if l.Centre == 0 {
		return bias
	}
	return s.Add(bias, s.Scale(s.Sum(w, 0), -l.Centre))
}

// Stack is a network of layers, in the scopes "0", "1", ….
type Stack []Layer

// Apply returns the last layer's output.
func (st Stack) Apply(s *nn.Scope, pass *Pass, x *gorgonia.Node) *gorgonia.Node {
	for i, l := range st {
		x = l.Apply(s.Sub(fmt.Sprint(i)), pass, x)
	}
	return s.Check(x, nil)
}
