package nn_test

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// bowl is the loss Σ(w − 1)² over a scalar, a vector, and a matrix that is shared between threads.
type bowl struct {
	store   *nn.Store
	scope   *nn.Scope
	weights []gorgonia.ValueGrad
	machine gorgonia.VM
}

func newBowl(t *testing.T, store *nn.Store) *bowl {
	t.Helper()
	s := store.Bind(nil)
	loss := s.Scalar(0)
	for i, sh := range []shape{{}, {19}, {301, 257}} {
		loss = s.Add(loss, s.Sum(s.Square(s.Affine(s.Param([]string{"scalar", "vector", "matrix"}[i], nn.Normal(-2, 0.3), sh...), 1, -1))))
	}
	weights, err := s.Grad(loss)
	require.NoError(t, err)
	m, err := vm.New(s.Graph(), vm.Keep())
	require.NoError(t, err)
	return &bowl{store, s, weights, m}
}

func (b *bowl) train(t *testing.T, adam *nn.Adam, steps int) *bowl {
	t.Helper()
	for range steps {
		require.NoError(t, b.machine.RunAll())
		require.NoError(t, adam.Step(b.weights))
		b.machine.Reset()
	}
	return b
}

func snapshot(params []nn.Param) (data [][]float32) {
	for _, p := range params {
		data = append(data, slices.Clone(p.Data))
	}
	return data
}

// descend is AdamW on the bowl, as its paper writes it, in double precision.
func descend(a nn.Adam, params []nn.Param, steps int) (w [][]float64) {
	beta1, beta2, epsilon := cmp.Or(a.Beta1, 0.9), cmp.Or(a.Beta2, 0.999), cmp.Or(a.Epsilon, 1e-8)
	var m, v [][]float64
	for _, p := range params {
		w, m, v = append(w, optest.Wide(p.Data)), append(m, make([]float64, len(p.Data))), append(v, make([]float64, len(p.Data)))
	}
	for step := 1; step <= steps; step++ {
		squares, clip := 0.0, 1.0
		for _, x := range slices.Concat(w...) {
			squares += 4 * (x - 1) * (x - 1)
		}
		if a.Clip > 0 {
			clip = min(1, a.Clip/math.Sqrt(squares))
		}
		bias1, bias2 := 1-math.Pow(beta1, float64(step)), 1-math.Pow(beta2, float64(step))
		for i, p := range params {
			rate, decay := a.Rate, 0.0
			if a.Scale != nil {
				rate *= a.Scale(p.Name)
			}
			if len(p.Shape) > 1 {
				decay = a.Decay
			}
			for j, x := range w[i] {
				g := clip * 2 * (x - 1)
				m[i][j], v[i][j] = beta1*m[i][j]+(1-beta1)*g, beta2*v[i][j]+(1-beta2)*g*g
				w[i][j] -= rate * (m[i][j]/bias1/(math.Sqrt(v[i][j]/bias2)+epsilon) + decay*x)
			}
		}
	}
	return w
}

func TestAdamMatchesAReference(t *testing.T) {
	machines := map[string]func(*bowl) gorgonia.VM{
		"vm":   func(b *bowl) gorgonia.VM { return b.machine },
		"tape": func(b *bowl) gorgonia.VM { return gorgonia.NewTapeMachine(b.scope.Graph()) },
		"tape with dual values": func(b *bowl) gorgonia.VM {
			return gorgonia.NewTapeMachine(b.scope.Graph(), gorgonia.BindDualValues(b.scope.Nodes()...))
		},
	}
	// Adam is blind to the scale of a gradient unless Epsilon is large.
	for setting, adam := range map[string]nn.Adam{
		"defaults":      {Rate: 0.1},
		"betas":         {Rate: 0.1, Beta1: 0.5, Beta2: 0.6, Epsilon: 2},
		"clipped":       {Rate: 0.1, Clip: 100, Epsilon: 1},
		"below the cap": {Rate: 0.1, Clip: 1e6, Epsilon: 1},
		"decay":         {Rate: 0.1, Decay: 0.3},
		"scale":         {Rate: 0.1, Decay: 0.3, Scale: func(name string) float64 { return map[string]float64{"scalar": 2, "vector": 0.5}[name] }},
	} {
		for kind, machine := range machines {
			t.Run(name(setting, "on", kind), func(t *testing.T) {
				b, adam := newBowl(t, nn.NewStore(1)), adam
				b.machine = machine(b)
				want := descend(adam, b.store.Params(), 5)
				for i, p := range b.train(t, &adam, 5).store.Params() {
					optest.Close(t, want[i], p.Data, 1e-5, p.Name)
				}
			})
		}
	}
}

func TestAdamGivesTheSameBitsAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	at := func(threads int) [][]float32 {
		runtime.GOMAXPROCS(threads)
		return snapshot(newBowl(t, nn.NewStore(1)).train(t, &nn.Adam{Rate: 0.1, Clip: 1}, 3).store.Params())
	}
	want := at(1)
	assert.Equal(t, want, at(2))
	assert.Equal(t, want, at(5))
}

func TestAdamResumesFromItsStateOnAnotherGraph(t *testing.T) {
	want := newBowl(t, nn.NewStore(1)).train(t, &nn.Adam{Rate: 0.1}, 6)

	store, before, after := nn.NewStore(1), &nn.Adam{Rate: 0.1}, &nn.Adam{Rate: 0.1}
	newBowl(t, store).train(t, before, 2)
	newBowl(t, store).train(t, before, 2)
	saved := before.State(store.Params())
	for i, p := range after.State(store.Params()) {
		copy(p.Data, saved[i].Data)
	}
	newBowl(t, store).train(t, after, 2)
	assert.Equal(t, snapshot(want.store.Params()), snapshot(store.Params()))
}

func TestAFailedStepChangesNothing(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		want  string
		spoil func(a *nn.Adam, weights []gorgonia.ValueGrad, grad []float32)
	}{
		{"the gradient of matrix is not finite", func(_ *nn.Adam, _ []gorgonia.ValueGrad, g []float32) { g[len(g)-1] = float32(nan) }},
		{"the gradient of matrix is not finite", func(_ *nn.Adam, _ []gorgonia.ValueGrad, g []float32) { g[0] = float32(math.Inf(-1)) }},
		{"Rate -1", func(a *nn.Adam, _ []gorgonia.ValueGrad, _ []float32) { a.Rate = -1 }},
		{"Rate NaN", func(a *nn.Adam, _ []gorgonia.ValueGrad, _ []float32) { a.Rate = nan }},
		{"Beta2 1", func(a *nn.Adam, _ []gorgonia.ValueGrad, _ []float32) { a.Beta2 = 1 }},
		{"Decay +Inf", func(a *nn.Adam, _ []gorgonia.ValueGrad, _ []float32) { a.Decay = math.Inf(1) }},
		{"Scale gives NaN for scalar", func(a *nn.Adam, _ []gorgonia.ValueGrad, _ []float32) { a.Scale = func(string) float64 { return nan } }},
		{"two weights are called scalar", func(_ *nn.Adam, w []gorgonia.ValueGrad, _ []float32) { w[1] = w[0] }},
		{"weight #1: it is nil", func(_ *nn.Adam, w []gorgonia.ValueGrad, _ []float32) { w[1] = nil }},
		{"weight #1: it is nil", func(_ *nn.Adam, w []gorgonia.ValueGrad, _ []float32) { w[1] = node(nil) }},
		{"weight free: No Gradient", func(_ *nn.Adam, w []gorgonia.ValueGrad, _ []float32) {
			w[1] = nn.NewStore(1).Bind(nil).Param("free", nil)
		}},
	} {
		adam := &nn.Adam{Rate: 0.1}
		b := newBowl(t, nn.NewStore(1)).train(t, adam, 1)
		require.NoError(t, b.machine.RunAll())
		all := slices.Concat(b.store.Params(), adam.State(b.store.Params()))
		before := snapshot(all)
		c.spoil(adam, b.weights, nn.Floats(b.scope.Nodes()[2].Deriv()))
		for range 2 {
			require.ErrorContains(t, adam.Step(b.weights), c.want)
		}
		assert.True(t, slices.EqualFunc(before, snapshot(all), slices.Equal), c.want)
	}
}

func TestAdamBeforeARun(t *testing.T) {
	adam := &nn.Adam{Rate: 1}
	require.NoError(t, adam.Step(nil))
	require.ErrorContains(t, adam.Step(newBowl(t, nn.NewStore(1)).weights), "weight scalar: its gradient: it has no value")
}

func TestAdamOnStockWeights(t *testing.T) {
	ones := func(sh ...int) *tensor.Dense { return tensor.Ones(tensor.Float32, sh...) }
	step := func(adam *nn.Adam, loss node, weights ...node) error {
		_, err := gorgonia.Grad(loss, weights...)
		require.NoError(t, err)
		require.NoError(t, gorgonia.NewTapeMachine(loss.Graph()).RunAll())
		return adam.Step(gorgonia.NodesToValueGrads(weights))
	}
	sum := func(x node) node { return gorgonia.Must(gorgonia.Sum(x)) }
	add := func(a, b node) node { return gorgonia.Must(gorgonia.Add(a, b)) }

	t.Run("that share a gradient node", func(t *testing.T) {
		s := nn.NewStore(1).Bind(nil)
		a, b, c := s.Param("a", nil, 2), s.Param("b", nil, 2), s.Param("c", nil)
		require.NoError(t, step(&nn.Adam{Rate: 1}, add(sum(add(a, b)), c), a, b, c))
		require.Same(t, a.Deriv(), b.Deriv())
		for _, w := range s.Nodes() {
			assert.InDelta(t, -1, nn.Floats(w)[0], 1e-4, w.Name())
		}
		assert.Equal(t, []float32{1}, nn.Floats(c.Deriv()), "the constant that seeds every graph's gradient")
	})
	t.Run("without names", func(t *testing.T) {
		g := gorgonia.NewGraph()
		a, b := gorgonia.NodeFromAny(g, ones(2)), gorgonia.NodeFromAny(g, ones(3))
		require.NoError(t, step(&nn.Adam{Rate: 1}, add(sum(a), sum(b)), a, b))
		assert.InDeltaSlice(t, make([]float32, 5), slices.Concat(nn.Floats(a), nn.Floats(b)), 1e-4)
	})
	t.Run("that are views", func(t *testing.T) {
		flat := ones(2, 4)
		row, err := flat.Slice(gorgonia.S(1))
		require.NoError(t, err)
		w := gorgonia.NodeFromAny(gorgonia.NewGraph(), row, gorgonia.WithName("row"))
		require.NoError(t, step(&nn.Adam{Rate: 1}, sum(w), w))
		assert.InDeltaSlice(t, []float32{1, 1, 1, 1, 0, 0, 0, 0}, flat.Float32s(), 1e-4)

		column, err := flat.Slice(nil, gorgonia.S(1))
		require.NoError(t, err)
		w = gorgonia.NodeFromAny(gorgonia.NewGraph(), column, gorgonia.WithName("column"))
		require.ErrorContains(t, step(&nn.Adam{Rate: 1}, sum(w), w), "weight column: it is a strided view")
	})
	t.Run("that change size", func(t *testing.T) {
		adam := &nn.Adam{Rate: 1}
		w := nn.NewStore(1).Bind(nil).Param("w", nil, 2)
		require.NoError(t, step(adam, sum(w), w))
		w = nn.NewStore(1).Bind(nil).Param("w", nil, 3)
		require.ErrorContains(t, step(adam, sum(w), w), "it has 3 elements, but had 2")
	})
}

func TestATrainingStepAllocatesNothing(t *testing.T) {
	adam := &nn.Adam{Rate: 0.1, Clip: 1, Scale: func(string) float64 { return 1 }}
	store := nn.NewStore(1)
	full, short := newBowl(t, store).train(t, adam, 1), newBowl(t, store).train(t, adam, 1)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for _, b := range [...]*bowl{full, short} {
			b.scope.SetStep(1)
			if b.machine.RunAll() != nil || adam.Step(b.weights) != nil {
				t.Fail()
			}
		}
	}))
}
