package vm_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// input adds a stock input that repeats the given values.
func input(g *G.ExprGraph, name string, sh shape, values ...float32) node {
	data := make([]float32, tensor.Shape(sh).TotalSize())
	nn.Values(values...)(data, 0)
	return G.NodeFromAny(g, op.Wrap(data, sh), G.WithName(name))
}

func machine(t *testing.T, g *G.ExprGraph, options ...vm.Option) *vm.Machine {
	t.Helper()
	m, err := vm.New(g, options...)
	require.NoError(t, err)
	return m
}

func run(t *testing.T, g *G.ExprGraph, options ...vm.Option) *vm.Machine {
	t.Helper()
	m := machine(t, g, options...)
	require.NoError(t, m.RunAll())
	return m
}

func differentiate(t *testing.T, loss node, weights ...node) {
	t.Helper()
	_, err := G.Grad(loss, weights...)
	require.NoError(t, err)
}

func grad(t *testing.T, w node) []float32 {
	t.Helper()
	v, err := w.Grad()
	require.NoError(t, err)
	data, err := op.Floats(v, op.Any)
	require.NoError(t, err)
	return data
}

func sumOfSquares(x node) node { return must(G.Sum(must(G.Square(x)))) }

func TestLetReadValueAndGrad(t *testing.T) {
	g := G.NewGraph()
	x := G.NewVector(g, G.Float32, G.WithShape(2), G.WithName("x"))
	k := G.NewScalar(g, G.Float32, G.WithName("k"))
	y := must(G.Mul(k, x))
	loss := sumOfSquares(y)
	differentiate(t, loss, x, k)
	var readX, readLoss, readGrad G.Value
	G.Read(x, &readX)
	G.Read(loss, &readLoss)
	G.Read(x.Deriv(), &readGrad)
	G.NewScalar(g, G.Float32, G.WithName("unused"))

	m := machine(t, g)
	require.NoError(t, G.Let(k, float32(2)))
	require.ErrorContains(t, m.RunAll(), "input x (2): it has no value")
	for _, v := range []float32{1, 3} {
		require.NoError(t, G.Let(x, tensor.New(tensor.WithBacking([]float32{v, 1}))))
		require.NoError(t, m.RunAll())
		assert.Equal(t, []float32{2 * v, 2}, y.Value().Data())
		assert.Equal(t, []float32{v, 1}, readX.Data())
		assert.Equal(t, G.NewF32(4*v*v+4), readLoss)
		assert.Equal(t, []float32{8 * v, 8}, readGrad.Data())
		assert.Equal(t, []float32{8 * v, 8}, grad(t, x))
		assert.Equal(t, []float32{4*v*v + 4}, grad(t, k))
	}
	require.NoError(t, G.Let(k, 2.0))
	require.ErrorContains(t, m.RunAll(), "input k (): it is a *gorgonia.F64")
}

func TestInputsThatAreViews(t *testing.T) {
	all := tensor.New(tensor.WithShape(3, 3), tensor.WithBacking(tensor.Range(tensor.Float32, 0, 9)))
	rows, err := all.Slice(G.S(1, 3))
	require.NoError(t, err)
	columns, err := all.Slice(nil, G.S(1, 3))
	require.NoError(t, err)
	transposed := tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float32{0, 1, 2, 3}))
	require.NoError(t, transposed.T())
	fortran := tensor.New(tensor.WithShape(2, 3), tensor.AsFortran([]float32{1, 2, 3, 4, 5, 6}))
	for view, want := range map[G.Value][]float32{
		rows: {3, 4, 5, 6, 7, 8}, columns: {1, 2, 4, 5, 7, 8}, transposed: {0, 2, 1, 3}, fortran: {1, 2, 3, 4, 5, 6},
	} {
		y := must(G.Abs(G.NodeFromAny(G.NewGraph(), view)))
		run(t, y.Graph())
		assert.Equal(t, want, nn.Floats(y))
	}
}

func TestEveryNodeOfTheUserKeepsItsValue(t *testing.T) {
	g := G.NewGraph()
	x := input(g, "x", shape{2}, 1, 2)
	before := must(G.Cos(x)) // the gradient of the sine merges with it
	loss := must(G.Sum(must(G.Sin(x))))
	beside := must(G.Neg(x))
	differentiate(t, loss, x)
	after := must(G.Square(x.Deriv()))
	run(t, g)
	optest.Close(t, []float64{math.Cos(1), math.Cos(2)}, nn.Floats(before), 1e-6, "a node made before the loss")
	assert.Equal(t, []float32{-1, -2}, nn.Floats(beside))
	assert.InDelta(t, math.Cos(1)*math.Cos(1), nn.Floats(after)[0], 1e-6)
}

func TestKeep(t *testing.T) {
	g := G.NewGraph()
	y := must(G.Neg(input(g, "x", shape{2}, 1)))
	loss := must(G.Add(y, G.NewScalar(g, G.Float32, G.WithName("label"))))
	run(t, g, vm.Keep(y))
	assert.Equal(t, []float32{-1, -1}, nn.Floats(y))
	assert.Nil(t, loss.Value())

	for _, n := range []node{nil, input(G.NewGraph(), "other", nil), G.Read(y, new(G.Value))} {
		_, err := vm.New(g, vm.Keep(n))
		require.ErrorContains(t, err, "a node given to Keep")
	}
	_, err := vm.New(nil)
	require.ErrorContains(t, err, "the graph is nil")
}

func TestStockSolversTrainAsOnTheTapeMachine(t *testing.T) {
	for name, solver := range map[string]func() G.Solver{
		"vanilla":  func() G.Solver { return G.NewVanillaSolver(G.WithLearnRate(0.01), G.WithL2Reg(0.1), G.WithClip(2)) },
		"momentum": func() G.Solver { return G.NewMomentum(G.WithLearnRate(0.01)) },
		"Adam":     func() G.Solver { return G.NewAdamSolver(G.WithLearnRate(0.1), G.WithBatchSize(4)) },
		"RMSProp":  func() G.Solver { return G.NewRMSPropSolver(G.WithLearnRate(0.01)) },
		"AdaGrad":  func() G.Solver { return G.NewAdaGradSolver(G.WithLearnRate(0.1)) },
	} {
		train := func(tape bool) []float32 {
			g := G.NewGraph()
			w, b := input(g, "w", shape{3, 2}, 0.3, -0.2, 0.1, 0.4), input(g, "b", nil, 0.5)
			differentiate(t, sumOfSquares(must(G.Add(must(G.Mul(input(g, "x", shape{4, 3}, 1, 2, -1, 0.5), w)), b))), w, b)
			var m G.VM = machine(t, g)
			if tape {
				m = G.NewTapeMachine(g)
			}
			s := solver()
			for range 5 {
				require.NoError(t, m.RunAll())
				require.NoError(t, s.Step(G.NodesToValueGrads(G.Nodes{w, b})))
				m.Reset()
			}
			return slices.Concat(nn.Floats(w), nn.Floats(b))
		}
		optest.Close(t, train(true), train(false), 1e-4, name)
	}
}

func TestEachWeightOwnsItsGradient(t *testing.T) {
	g := G.NewGraph()
	a, b, c := input(g, "a", shape{2}), input(g, "b", shape{2}), input(g, "c", nil)
	d := G.NewScalar(g, G.Float32, G.WithName("d"), G.WithInit(G.Zeroes())) // its value is a tensor with no axes
	weights := G.Nodes{a, b, c, d}
	differentiate(t, must(G.Add(must(G.Add(must(G.Sum(must(G.Add(a, b)))), c)), d)), weights...)
	require.Same(t, a.Deriv(), b.Deriv())
	m, solver := machine(t, g), G.NewVanillaSolver(G.WithLearnRate(1))
	for range 3 {
		require.NoError(t, m.RunAll())
		require.NoError(t, solver.Step(G.NodesToValueGrads(weights)))
	}
	for _, w := range weights {
		assert.InDelta(t, -3, nn.Floats(w)[0], 0, w.Name())
	}
}

func TestAGraphSharedWithOtherMachines(t *testing.T) {
	g := G.NewGraph()
	w := input(g, "w", shape{2})
	loss := sumOfSquares(w)
	differentiate(t, loss, w)
	first, second, tape, dual := machine(t, g), machine(t, g, vm.Keep(loss)), G.NewTapeMachine(g), G.NewTapeMachine(g, G.BindDualValues(w))
	for i, m := range []G.VM{first, tape, second, first, dual, first, second, dual} {
		x := float32(i + 1)
		nn.Floats(w)[0] = x
		require.NoError(t, m.RunAll())
		m.Reset()
		assert.Equal(t, []float32{x * x}, nn.Floats(loss), "run %d", i)
		assert.Equal(t, []float32{2 * x, 0}, grad(t, w), "run %d", i)
		clear(grad(t, w))
	}
}

func TestSlicesMovedByUnsafeLet(t *testing.T) {
	g := G.NewGraph()
	table := input(g, "table", shape{3, 2}, 1, 2, 3, 4, 5, 6)
	line := must(G.Slice(table, G.S(0)))
	element := must(G.Slice(line, G.S(0)))
	differentiate(t, must(G.Square(element)), table)
	m := machine(t, g)
	for _, at := range [][2]int{{0, 0}, {2, 1}, {1, 0}, {0, 0}} {
		require.NoError(t, errors.Join(G.UnsafeLet(line, G.S(at[0])), G.UnsafeLet(element, G.S(at[1])), m.RunAll()))
		want, i := make([]float32, 6), 2*at[0]+at[1]
		want[i] = 2 * float32(i+1)
		assert.Equal(t, []float32{float32(i + 1)}, nn.Floats(element))
		assert.Equal(t, want, grad(t, table))
	}
	for _, bad := range []tensor.Slice{G.S(3), G.S(-1), G.S(0, 2)} {
		require.NoError(t, G.UnsafeLet(line, bad))
		require.Error(t, m.RunAll())
		require.Error(t, machine(t, g).RunAll())
	}
}

// TestShapesThatGorgoniaDoesNotCheck must give errors: a kernel's panic on a helper's goroutine would end the process.
func TestShapesThatGorgoniaDoesNotCheck(t *testing.T) {
	batched := func(a, b node) (node, error) { return G.BatchedMatMul(a, b) }
	for _, c := range []struct {
		f    func(a, b node) (node, error)
		a, b shape
	}{
		{G.Mul, shape{2, 3}, shape{2}}, {G.Mul, shape{3, 2}, shape{3}}, {G.Mul, shape{3}, shape{2}}, {G.Mul, shape{2}, shape{4}},
		{batched, shape{2, 3, 5}, shape{2, 4, 3}}, {batched, shape{2, 3, 4}, shape{2, 5, 3}},
	} {
		g := G.NewGraph()
		y := must(c.f(input(g, "a", c.a), input(g, "b", c.b)))
		assert.ErrorContains(t, machine(t, g).RunAll(), y.Name(), "%v and %v", c.a, c.b)
	}
}

func TestFirstNaN(t *testing.T) {
	g := G.NewGraph()
	x := input(g, "x", shape{2}, 1, 4)
	root := must(G.Sqrt(x))
	loss := must(G.Sum(must(G.Tanh(root))))
	differentiate(t, loss, x)
	m := run(t, g, vm.Keep(loss))
	before := slices.Clone(grad(t, x))
	first := func(value float32) node {
		nn.Floats(x)[0] = value
		n, err := m.FirstNaN()
		require.NoError(t, err)
		return n
	}
	assert.Nil(t, first(1))
	assert.Same(t, root, first(-1))
	assert.Same(t, x, first(float32(math.Inf(1))))
	assert.Same(t, x.Deriv(), first(0), "the slope of a root at 0")
	assert.Equal(t, before, grad(t, x))
}

func TestProfileAndClose(t *testing.T) {
	y := must(G.Tanh(input(G.NewGraph(), "x", shape{2}, 100)))
	m := run(t, y.Graph())
	timings, err := m.Profile(2)
	require.NoError(t, err)
	require.Len(t, timings, 1)
	assert.Contains(t, timings[0].Kernel, "Tanh")

	require.NoError(t, errors.Join(m.Close(), m.Close()))
	assert.Equal(t, []float32{1, 1}, nn.Floats(y))
	assert.Empty(t, m.Fallbacks())
	_, errNaN := m.FirstNaN()
	_, errProfile := m.Profile(1)
	for _, err := range []error{m.RunAll(), errNaN, errProfile} {
		assert.ErrorContains(t, err, "closed")
	}
}

func TestAnEmptyGraph(t *testing.T) { run(t, G.NewGraph()) }

func TestAStockTrainingStepAllocatesNothing(t *testing.T) {
	g := G.NewGraph()
	x, w, b := input(g, "x", large, 0.1), input(g, "w", shape{large[1], 10}, 0.1, -0.2, 0.3), input(g, "b", shape{1, 10})
	loss := must(G.Mean(must(G.LogSoftMax(must(G.BroadcastAdd(must(G.Mul(x, w)), b, nil, []byte{0}))))))
	differentiate(t, loss, w, b)
	G.Read(loss, new(G.Value))
	m, adam, weights := run(t, g), &nn.Adam{Rate: 0.1}, G.NodesToValueGrads(G.Nodes{w, b})
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		if m.RunAll() != nil || adam.Step(weights) != nil {
			t.Fail()
		}
	}))
}
