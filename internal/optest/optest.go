// Package optest checks graph builders from the rows of a table.
//
//	optest.Run(t, optest.Case{
//		Name:   "Log",
//		Inputs: []optest.Input{optest.In(3, 5).Between(0.5, 2)},
//		Build:  func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node { return s.Log(x[0]) },
//		Want:   optest.Each(math.Log),
//	})
//
// It changes GOMAXPROCS, so its tests must not be parallel.
package optest

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// Case is a row of a table.
type Case struct {
	Name   string
	Inputs []Input
	// Build returns the output for the inputs' nodes. It is called several times, each with a new store.
	Build func(s *nn.Scope, x gorgonia.Nodes) *gorgonia.Node
	// Want, unless nil, returns the output's elements for those of the inputs, and then of the parameters that Build made.
	Want func(x [][]float64) []float64
	// Shape, unless nil, is the output's shape.
	Shape []int
	// Tolerance is the error allowed between values, relative to their size. Zero means 1e-4.
	Tolerance float64

	// Surrogate skips the finite differences, for a gradient that is not the derivative by design.
	Surrogate bool
	// FallsBack expects some node to run through its op's Do.
	FallsBack bool
	// SkipTape leaves the TapeMachine out, for a stock op that it gets wrong.
	SkipTape bool
}

// Input describes an input. Its values are seeded, and uniform between −1 and 1 unless a method says otherwise.
type Input struct {
	shape     []int
	values    []float32
	low, high float64
	fixed     bool
}

// In returns an input of the given shape. With none, it is a scalar.
func In(shape ...int) Input { return Input{shape: shape, low: -1, high: 1} }

// Shapes returns an [In] for each shape.
func Shapes(shapes ...[]int) (inputs []Input) {
	for _, shape := range shapes {
		inputs = append(inputs, In(shape...))
	}
	return inputs
}

// Between draws the values from another range.
func (in Input) Between(low, high float64) Input {
	in.low, in.high = low, high
	return in
}

// Of repeats the given values until the input is full.
func (in Input) Of(values ...float32) Input {
	in.values = values
	return in
}

// Fixed asks for no gradient by the input. Every other input must have one.
func (in Input) Fixed() Input {
	in.fixed = true
	return in
}

// Each returns the [Case.Want] that applies f to every element of the first input.
func Each(f func(float64) float64) func([][]float64) []float64 {
	return func(x [][]float64) (y []float64) {
		for _, v := range x[0] {
			y = append(y, f(v))
		}
		return y
	}
}

// Run checks each case in a subtest. The gradients are those of a random weighting of the output,
// by the inputs and by the parameters that it reaches.
//
//   - The output has the wanted shape and values, and the gradients match finite differences.
//   - A vm gives the same numbers with and without [vm.Keep], and so does the TapeMachine.
//   - A vm gives the same bits in a second run, and at a GOMAXPROCS of 1, 2 and 5.
//   - No node falls back to its op's Do, and a run allocates nothing.
func Run(t *testing.T, cases ...Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, c.check)
	}
}

func (c Case) check(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	tolerance := cmp.Or(c.Tolerance, 1e-4)
	g := c.build(t)
	if c.Shape != nil {
		require.Equal(t, fmt.Sprint(c.Shape), fmt.Sprint([]int(g.output.Shape())), "the output's shape")
	}
	m := g.machine(t, vm.Keep(g.output))
	got := g.run(t, m)
	require.Equal(t, c.FallsBack, len(m.Fallbacks()) > 0, "the fallbacks are %v", m.Fallbacks())
	if c.Want != nil {
		Close(t, c.Want(g.arguments()), got[0], tolerance, "the output, against Want")
	}
	if !c.FallsBack {
		require.Zero(t, testing.AllocsPerRun(3, func() { _ = m.RunAll() }), "allocations in a run") // it has run before
	}
	g.compare(t, got, g.run(t, m), 0, "in a later run")
	for _, threads := range []int{2, 5} {
		runtime.GOMAXPROCS(threads)
		g.compare(t, got, g.run(t, g.machine(t, vm.Keep(g.output))), 0, fmt.Sprint("at GOMAXPROCS ", threads))
	}
	g.compare(t, got, g.run(t, g.machine(t)), tolerance, "without Keep")
	runtime.GOMAXPROCS(1)
	if !c.SkipTape {
		g.compare(t, got, c.build(t).tape(t), tolerance, "on the TapeMachine")
	}
	if !c.Surrogate {
		for i, x := range g.wrt {
			g.differences(t, m, x, got[1+i])
		}
	}
}

// Close requires got to be finite, and to differ from want by at most tolerance times the sum of
// that element's size and the root mean square of want.
func Close[A, B float32 | float64](t *testing.T, want []A, got []B, tolerance float64, what string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d elements, want %d", what, len(got), len(want))
	}
	typical := rms(want)
	for i := range want {
		a, b := float64(want[i]), float64(got[i])
		if !(math.Abs(a-b) <= tolerance*(math.Abs(a)+typical)) {
			t.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
		}
	}
}

func rms[T float32 | float64](x []T) float64 {
	var squares float64
	for _, v := range x {
		squares += float64(v) * float64(v)
	}
	return math.Sqrt(squares / float64(len(x)))
}

// Wide returns x in double precision.
func Wide(x []float32) []float64 {
	wide := make([]float64, 0, len(x))
	for _, v := range x {
		wide = append(wide, float64(v))
	}
	return wide
}
