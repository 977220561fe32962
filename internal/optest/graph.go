package optest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// graph is a case, built and differentiated.
type graph struct {
	scope       *nn.Scope
	random      *rand.Rand
	leaves, wrt gorgonia.Nodes // the inputs and parameters, and those of them that have a gradient
	output      *gorgonia.Node
	weighting   []float32
}

// outcome holds the elements of the output, and then those of each gradient.
type outcome [][]float32

func (c Case) build(t *testing.T) *graph {
	t.Helper()
	s := nn.NewStore(1).Bind(nil)
	g := &graph{scope: s, random: rand.New(rand.NewPCG(1, 2))} //nolint:gosec // test data
	for i, in := range c.Inputs {
		x := g.input(fmt.Sprint("input ", i), in).Node
		if g.leaves = append(g.leaves, x); !in.fixed {
			g.wrt = append(g.wrt, x)
		}
	}
	g.output = s.Check(c.Build(s, slices.Clone(g.leaves)), nil)
	weighting := g.input("weighting", In(g.output.Shape()...))
	loss := s.Sum(s.Mul(g.output, weighting.Node))
	require.NoError(t, s.Err())
	g.weighting, g.leaves = weighting.Data, append(g.leaves, s.Nodes()...)

	reached := op.Differentiable(loss)
	for _, x := range g.wrt {
		require.True(t, reached[x], "no gradient reaches %s: mark it Fixed if none should", x.Name())
	}
	g.wrt = append(g.wrt, slices.DeleteFunc(s.Nodes(), func(n *gorgonia.Node) bool { return !reached[n] })...)
	if len(g.wrt) > 0 {
		_, err := gorgonia.Grad(loss, g.wrt...)
		require.NoError(t, err)
	}
	return g
}

func (g *graph) input(name string, in Input) nn.Input {
	x := g.scope.Input(name, in.shape...)
	for i := range x.Data {
		x.Data[i] = float32(in.low + (in.high-in.low)*g.random.Float64())
	}
	nn.Values(in.values...)(x.Data, 0)
	return x
}

func (g *graph) arguments() (x [][]float64) {
	for _, n := range g.leaves {
		x = append(x, Wide(nn.Floats(n)))
	}
	return x
}

func (g *graph) machine(t *testing.T, options ...vm.Option) *vm.Machine {
	t.Helper()
	m, err := vm.New(g.scope.Graph(), options...)
	require.NoError(t, err)
	return m
}

func (g *graph) run(t *testing.T, m *vm.Machine) outcome {
	t.Helper()
	require.NoError(t, m.RunAll())
	values := []gorgonia.Value{g.output.Value()}
	for _, x := range g.wrt {
		grad, err := x.Grad()
		require.NoError(t, err)
		values = append(values, grad)
	}
	return outcomeOf(t, values)
}

// tape runs the graph on the TapeMachine, which may overwrite a value that is not read in time.
func (g *graph) tape(t *testing.T) outcome {
	t.Helper()
	values := make([]gorgonia.Value, 1+len(g.wrt))
	gorgonia.Read(g.output, &values[0])
	for i, x := range g.wrt {
		gorgonia.Read(x.Deriv(), &values[1+i])
	}
	m := gorgonia.NewTapeMachine(g.scope.Graph())
	require.NoError(t, m.RunAll(), "on the TapeMachine")
	require.NoError(t, m.Close())
	return outcomeOf(t, values)
}

func outcomeOf(t *testing.T, values []gorgonia.Value) (o outcome) {
	t.Helper()
	for _, v := range values {
		data, err := op.Floats(v, op.Any)
		require.NoError(t, err)
		o = append(o, slices.Clone(data))
	}
	return o
}

func (g *graph) compare(t *testing.T, want, got outcome, tolerance float64, when string) {
	t.Helper()
	Close(t, want[0], got[0], tolerance, "the output "+when)
	for i, x := range g.wrt {
		Close(t, want[1+i], got[1+i], tolerance, "the gradient by "+x.Name()+" "+when)
	}
}
