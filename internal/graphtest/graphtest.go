// Package graphtest runs small graphs for tests that look at particular values.
// Package optest has the checks that every builder shares.
package graphtest

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// Scope returns the top scope of a new graph on a new store.
func Scope() *nn.Scope { return nn.NewStore(1).Bind(nil) }

// Noise adds an input of values between low and high, which depend only on its name.
func Noise(s *nn.Scope, name string, low, high float32, shape ...int) nn.Input {
	x := s.Input(name, shape...)
	state := uint32(1)
	for _, c := range []byte(name) {
		state = 31*state + uint32(c)
	}
	for i := range x.Data {
		state = 1664525*state + 1013904223
		x.Data[i] = low + (high-low)*float32(state>>8)/(1<<24)
	}
	return x
}

// Run runs the graph once, and returns a copy of the elements of each node.
func Run(t *testing.T, s *nn.Scope, nodes ...*gorgonia.Node) (values [][]float32) {
	t.Helper()
	require.NoError(t, Try(s, nodes...))
	for _, n := range nodes {
		values = append(values, slices.Clone(nn.Floats(n)))
	}
	return values
}

// Try runs the graph once, and returns the first error in building, planning or running it.
func Try(s *nn.Scope, nodes ...*gorgonia.Node) error {
	if s.Err() != nil {
		return s.Err()
	}
	m, err := vm.New(s.Graph(), vm.Keep(nodes...))
	if err != nil {
		return err
	}
	return m.RunAll()
}

// Gradients runs the graph, and returns the gradient of the sum of y by each of the leaves.
// It is zero where no gradient reaches. Call it once for a graph.
func Gradients(t *testing.T, s *nn.Scope, y *gorgonia.Node, leaves ...*gorgonia.Node) (grads [][]float32) {
	t.Helper()
	loss := s.Sum(y)
	require.NoError(t, s.Err())
	reached := op.Differentiable(loss)
	if wrt := slices.DeleteFunc(slices.Clone(leaves), func(n *gorgonia.Node) bool { return !reached[n] }); len(wrt) > 0 {
		_, err := gorgonia.Grad(loss, wrt...)
		require.NoError(t, err)
	}
	Run(t, s, y)
	for _, n := range leaves {
		data := make([]float32, len(nn.Floats(n)))
		if reached[n] {
			value, err := n.Grad()
			require.NoError(t, err)
			grad, err := op.Floats(value, len(data))
			require.NoError(t, err)
			copy(data, grad)
		}
		grads = append(grads, data)
	}
	return grads
}

// Zero reports whether every element is zero.
func Zero(x []float32) bool { return !slices.ContainsFunc(x, func(v float32) bool { return v != 0 }) }

// Moments returns the mean and the variance of the elements.
func Moments(x []float32) (mean, variance float64) {
	for _, v := range x {
		mean += float64(v) / float64(len(x))
	}
	for _, v := range x {
		variance += (float64(v) - mean) * (float64(v) - mean) / float64(len(x))
	}
	return mean, variance
}

// Finite requires every element to be finite.
func Finite(t *testing.T, what string, arrays ...[]float32) {
	t.Helper()
	for i, x := range arrays {
		if at := slices.IndexFunc(x, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }); at >= 0 {
			t.Fatalf("%s %d: element %d of %d is %v", what, i, at, len(x), x[at])
		}
	}
}

// Mistakes maps part of an error's text to a use of builders that must cause it. Its function in makes a node of zeros.
type Mistakes map[string]func(s *nn.Scope, in func(shape ...int) *gorgonia.Node)

// Check makes each mistake in a graph of its own.
func (m Mistakes) Check(t *testing.T) {
	t.Helper()
	for want, mistake := range m {
		t.Run(want, func(t *testing.T) {
			s := Scope()
			require.NotPanics(t, func() { mistake(s, func(shape ...int) *gorgonia.Node { return s.Constant(shape) }) })
			require.ErrorContains(t, s.Err(), want)
		})
	}
}
