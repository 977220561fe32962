package apcn

import (
	"cmp"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Layer is a linear map of the concatenation of its inputs, (B, nᵢ), to (B, units).
// Its weights are parameters, as with [Static], or another network's output, as with [Program.Layer].
type Layer func(inputs ...*gorgonia.Node) *gorgonia.Node

// Static returns the layer whose weights are parameters in the scope s.
func Static(s *nn.Scope, d nn.Dense) Layer {
	return func(inputs ...*gorgonia.Node) *gorgonia.Node { return d.Apply(s, inputs...) }
}

// Hypernetwork generates the weights of other layers: rectified hidden layers,
// a linear bottleneck, and a linear output for each generated weight.
type Hypernetwork struct {
	Hidden     []int   `json:"hidden"`
	Bottleneck int     `json:"bottleneck"`
	Slope      float64 `json:"slope"` // of the rectifiers below zero
	// Normalise scales the bottleneck to a mean square of 1, which keeps high learning rates stable.
	Normalise bool `json:"normalise"`
}

// Program is a hypernetwork's bottleneck for a batch, from which it generates layers.
type Program struct {
	s    *nn.Scope
	code *gorgonia.Node
}

// Apply runs the hypernetwork up to its bottleneck, on inputs of shape (B, nᵢ).
func (h Hypernetwork) Apply(s *nn.Scope, inputs ...*gorgonia.Node) Program {
	code := nn.MLP{Units: append(slices.Clone(h.Hidden), h.Bottleneck), Slope: h.Slope}.Apply(s, inputs...)
	if h.Normalise {
		code = s.Normalise(code)
	}
	return Program{s, code}
}

// Layer returns the generated layer called name, which has other weights for each sample.
// They start as one layer like d for all samples, plus a small part that depends on the sample.
func (p Program) Layer(name string, d nn.Dense) Layer {
	const variety = 0.1
	s := p.s.Sub(name)
	return func(inputs ...*gorgonia.Node) *gorgonia.Node {
		width, err := op.Width("generated layer", inputs)
		if err := cmp.Or(err, op.Positive("generated layer: Units", d.Units), s.Err()); err != nil {
			return s.Fail(err)
		}
		size, codes, deviation := (width+1)*d.Units, p.code.Shape()[1], cmp.Or(d.Gain, 1)/math.Sqrt(float64(width))
		w, b := s.Param("w", nn.FanIn(codes, variety*deviation), codes, size), s.Param("b", nn.Normal(0, deviation), size)
		return s.Check(op.Generated(s.Linear(w, b, p.code), d.Units, inputs...))
	}
}

// Cell is the form of a recurrent update.
type Cell struct {
	// Slope is that of the rectifier below zero.
	Slope float64 `json:"slope"`
	// Residual adds the update to the vector instead of replacing it.
	Residual bool `json:"residual"`
}

// Update returns the vector h (B, units) after one step: LReLU(f(h, inputs…)), plus h if residual.
func (c Cell) Update(s *nn.Scope, f Layer, h *gorgonia.Node, inputs ...*gorgonia.Node) *gorgonia.Node {
	next := s.LeakyReLU(f(append(gorgonia.Nodes{h}, inputs...)...), c.Slope)
	if c.Residual {
		return s.Add(h, next)
	}
	return next
}
