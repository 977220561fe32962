package nn

import (
	"cmp"
	"errors"
	"math"
	"strconv"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
)

// Dense is a linear layer, with the parameters "w" (inputs, Units) and "b" (Units).
type Dense struct {
	Units int
	// Gain scales the initial weights, whose deviation is Gain/√inputs. Zero means 1.
	Gain float64
}

// Apply returns [x₁ x₂ …]·w + b, of shape (…, Units), for inputs of shape (…, nᵢ).
func (d Dense) Apply(s *Scope, inputs ...*gorgonia.Node) *gorgonia.Node {
	width, err := op.Width("Dense", inputs)
	if err := cmp.Or(err, op.Positive("Dense: Units", d.Units)); err != nil {
		return s.Fail(err)
	}
	return s.Linear(s.Param("w", FanIn(width, cmp.Or(d.Gain, 1)), width, d.Units), s.Param("b", nil, d.Units), inputs...)
}

// Linear returns [x₁ x₂ …]·w + bias, for inputs (…, nᵢ), w (Σnᵢ, units) and a bias (units) that may be nil.
func (s *Scope) Linear(w, bias *gorgonia.Node, inputs ...*gorgonia.Node) *gorgonia.Node {
	return s.Check(op.Dense(w, bias, inputs...))
}

// MLP is a stack of dense layers, in the scopes "0", "1", …, with a rectifier after all but the last.
type MLP struct {
	// Units holds the width of each layer.
	Units []int
	// Slope is that of the rectifiers below zero.
	Slope float64
	// Gain is the last layer's [Dense.Gain].
	Gain float64
}

// Apply returns the last layer's output, of shape (…, Units[last]), for inputs of shape (…, nᵢ).
func (m MLP) Apply(s *Scope, inputs ...*gorgonia.Node) *gorgonia.Node {
	if len(m.Units) == 0 {
		return s.Fail(errors.New("MLP: Units is empty"))
	}
	last := len(m.Units) - 1
	for i, units := range m.Units[:last] {
		inputs = gorgonia.Nodes{s.LeakyReLU(Dense{units, math.Sqrt2}.Apply(s.Sub(strconv.Itoa(i)), inputs...), m.Slope)}
	}
	return Dense{m.Units[last], m.Gain}.Apply(s.Sub(strconv.Itoa(last)), inputs...)
}
