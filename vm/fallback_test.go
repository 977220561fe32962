package vm_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// custom is a user's op of one input.
type custom struct {
	G.Iop
	do func(G.Value) (G.Value, error)
}

func (c *custom) Do(x ...G.Value) (G.Value, error) { return c.do(x[0]) }
func (c *custom) String() string                   { return "custom" }

func TestAnOpOfTheUser(t *testing.T) {
	g := G.NewGraph()
	o, x := &custom{}, input(g, "x", shape{2}, 1, 2)
	y := must(G.ApplyOp(o, x))
	z := must(G.Add(y, x))
	m := machine(t, g)
	assert.Equal(t, G.Nodes{y}, m.Fallbacks())
	for want, do := range map[string]func(G.Value) (G.Value, error){
		"out of luck":                       func(G.Value) (G.Value, error) { return nil, errors.New("out of luck") },
		"the op panicked: out of its mind":  func(G.Value) (G.Value, error) { panic("out of its mind") },
		"it has no value":                   func(G.Value) (G.Value, error) { return nil, nil },
		"it has shape (3), want 2 elements": func(G.Value) (G.Value, error) { return tensor.Ones(tensor.Float32, 3), nil },
	} {
		o.do = do
		err := m.RunAll()
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, y.Name())
	}
	o.do = func(v G.Value) (G.Value, error) { return tensor.Mul(v, float32(10), tensor.UseUnsafe()) }
	require.NoError(t, m.RunAll())
	assert.Equal(t, []float32{11, 22}, nn.Floats(z), "an op that overwrites its input")
}

func TestValuesThatAreNotFloat32(t *testing.T) {
	g := G.NewGraph()
	x := input(g, "x", shape{3}, 1, 2, 3)
	above := must(G.Gt(x, G.NewConstant(float32(1.5)), false))
	var read G.Value
	G.Read(above, &read)
	indices := G.NewVector(g, tensor.Int, G.WithShape(2), G.WithName("indices"))
	chosen := must(G.ByIndices(x, indices, 0))
	w := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]float64{1, 2})), G.WithName("w"))
	differentiate(t, sumOfSquares(w), w)

	m := machine(t, g)
	require.ErrorContains(t, m.RunAll(), "indices (2) has no value")
	for i := range 2 {
		require.NoError(t, errors.Join(G.Let(indices, tensor.New(tensor.WithBacking([]int{2, i}))), m.RunAll()))
		assert.Equal(t, []float32{3, float32(i + 1)}, nn.Floats(chosen))
		assert.Equal(t, []bool{false, true, true}, above.Value().Data())
		assert.Equal(t, []bool{false, true, true}, read.Data())
		assert.Equal(t, []float64{2, 4}, w.Deriv().Value().Data())
	}
}

func TestRandomNodesDrawAnewInEachRun(t *testing.T) {
	g := G.NewGraph()
	noise := G.UniformRandomNode(g, G.Float32, 2, 3, 100)
	zero := must(G.Sub(must(G.Neg(noise)), must(G.Mul(noise, G.NewConstant(float32(-1))))))
	m := run(t, g)
	first := slices.Clone(nn.Floats(noise))
	assert.True(t, slices.Min(first) >= 2 && slices.Max(first) <= 3, "%v", first)
	assert.Equal(t, make([]float32, 100), nn.Floats(zero), "both readers see one draw")
	require.NoError(t, m.RunAll())
	assert.NotEqual(t, first, nn.Floats(noise))
}

func TestDropout(t *testing.T) {
	g := G.NewGraph()
	x := input(g, "x", shape{10, 100}, 1)
	y := must(G.Dropout(x, 0.5))
	differentiate(t, must(G.Sum(y)), x)
	m := machine(t, g)
	for range 2 {
		require.NoError(t, m.RunAll())
		assert.Equal(t, []float32{0, 2}, slices.Compact(slices.Sorted(slices.Values(nn.Floats(y)))))
		assert.Equal(t, nn.Floats(y), grad(t, x))
	}
	run(t, g, vm.EvalMode())
	assert.Equal(t, nn.Floats(x), nn.Floats(y))
}

func batchNorm(t *testing.T) (x, y node, o *G.BatchNormOp) {
	t.Helper()
	g := G.NewGraph()
	x = input(g, "x", shape{4, 2}, 1, 5, 2, 7, 4, 4, 9, 1)
	y, _, _, o, err := G.BatchNorm(x, input(g, "scale", shape{1, 2}, 1), input(g, "bias", shape{1, 2}), 0.5, 1e-5)
	require.NoError(t, err)
	differentiate(t, must(G.Sum(must(G.HadamardProd(y, input(g, "k", shape{4, 2}, 1, -2, 3))))), x)
	return x, y, o
}

// Nothing but the op's own state ties this gradient to the forward pass.
func TestAGradientThatNeedsItsOpsState(t *testing.T) {
	want, y, _ := batchNorm(t)
	run(t, y.Graph(), vm.Keep(y))
	run(t, y.Graph(), vm.Keep(y))
	for _, options := range [][]vm.Option{nil, {vm.Keep()}} {
		x, _, _ := batchNorm(t)
		run(t, x.Graph(), options...)
		optest.Close(t, grad(t, want), grad(t, x), 1e-5, "the gradient")
	}
}

func TestFirstNaNLeavesAnOpsModeAlone(t *testing.T) {
	_, y, o := batchNorm(t)
	m := run(t, y.Graph())
	require.NoError(t, errors.Join(o.SetTraining(false), m.RunAll()))
	want := slices.Clone(nn.Floats(y))
	_, err := m.FirstNaN()
	require.NoError(t, errors.Join(err, m.RunAll()))
	assert.Equal(t, want, nn.Floats(y))
}
