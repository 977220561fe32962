package nn

import (
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
)

func (s *Scope) unary(f kernel.Formula, x *gorgonia.Node, constants ...float32) *gorgonia.Node {
	return s.Check(op.Map(f, gorgonia.Nodes{x}, constants...))
}

func (s *Scope) binary(f kernel.Formula, a, b *gorgonia.Node) *gorgonia.Node {
	return s.Check(op.Map(f, gorgonia.Nodes{a, b}))
}

// Add returns the sum of its arguments.
func (s *Scope) Add(a *gorgonia.Node, more ...*gorgonia.Node) *gorgonia.Node {
	for _, b := range more {
		a = s.binary(kernel.Add, a, b)
	}
	return s.Check(a, nil)
}

// Minus returns a − b.
func (s *Scope) Minus(a, b *gorgonia.Node) *gorgonia.Node { return s.binary(kernel.Sub, a, b) }

// Mul returns the elementwise product of a and b.
func (s *Scope) Mul(a, b *gorgonia.Node) *gorgonia.Node { return s.binary(kernel.Mul, a, b) }

// Scale returns factor·x.
func (s *Scope) Scale(x *gorgonia.Node, factor float64) *gorgonia.Node { return s.Affine(x, factor, 0) }

// Affine returns factor·x + shift.
func (s *Scope) Affine(x *gorgonia.Node, factor, shift float64) *gorgonia.Node {
	return s.unary(kernel.Affine, x, float32(factor), float32(shift))
}

// Square returns x².
func (s *Scope) Square(x *gorgonia.Node) *gorgonia.Node { return s.unary(kernel.Square, x) }

// Exp returns eˣ.
func (s *Scope) Exp(x *gorgonia.Node) *gorgonia.Node { return s.unary(kernel.Exp, x) }

// Log returns ln x.
func (s *Scope) Log(x *gorgonia.Node) *gorgonia.Node { return s.unary(kernel.Log, x) }

// ReLU returns max(x, 0).
func (s *Scope) ReLU(x *gorgonia.Node) *gorgonia.Node { return s.LeakyReLU(x, 0) }

// LeakyReLU returns x where it is positive, and slope·x elsewhere.
func (s *Scope) LeakyReLU(x *gorgonia.Node, slope float64) *gorgonia.Node {
	if !(slope >= 0 && slope <= math.MaxFloat32) {
		return s.Fail(fmt.Errorf("LeakyReLU: slope is %v, want a finite number of at least 0", slope))
	}
	return s.unary(kernel.Leaky, x, float32(slope))
}

// Sigmoid returns 1 / (1 + e⁻ˣ).
func (s *Scope) Sigmoid(x *gorgonia.Node) *gorgonia.Node { return s.unary(kernel.Sigmoid, x) }

// Tanh returns the hyperbolic tangent of x.
func (s *Scope) Tanh(x *gorgonia.Node) *gorgonia.Node { return s.unary(kernel.Tanh, x) }

// Softmax normalises eˣ to sum to 1 along an axis. It is finite however widely x is spread.
func (s *Scope) Softmax(x *gorgonia.Node, axis int) *gorgonia.Node {
	return s.Check(op.Softmax(x, axis))
}

// LogSoftmax returns the logarithm of [Scope.Softmax].
func (s *Scope) LogSoftmax(x *gorgonia.Node, axis int) *gorgonia.Node {
	return s.Check(op.LogSoftmax(x, axis))
}

// Normalise scales each vector along the last axis of x to a mean square of 1.
func (s *Scope) Normalise(x *gorgonia.Node) *gorgonia.Node {
	last, err := op.Axis("Normalise: x", x, -1)
	if err != nil {
		return s.Fail(err)
	}
	shape := x.Shape()
	squares := s.Reshape(s.Sum(s.Square(x), last), append(shape[:last:last], 1)...)
	return s.Mul(x, s.unary(kernel.InverseRoot, squares, 1/float32(shape[last]), 1e-6))
}

// Sum sums x over the given axes, and drops them. With none, it sums everything to a scalar.
func (s *Scope) Sum(x *gorgonia.Node, axes ...int) *gorgonia.Node { return s.Check(op.Sum(x, axes...)) }

// Mean is [Scope.Sum] divided by the number of terms.
func (s *Scope) Mean(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	sum := s.Sum(x, axes...)
	if s.Err() != nil {
		return sum
	}
	return s.Scale(sum, float64(size(sum))/float64(size(x)))
}

// Stop returns x's value, through which no gradient flows.
func (s *Scope) Stop(x *gorgonia.Node) *gorgonia.Node { return s.Check(op.Stop(x)) }
