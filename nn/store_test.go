package nn_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

func names(list nodes) (names []string) {
	for _, n := range list {
		names = append(names, n.Name())
	}
	return names
}

// network adds a small model, and returns its output for a batch of equal rows.
func network(s *nn.Scope, batch int) node {
	return nn.MLP{Units: []int{40, 3}}.Apply(s.Sub("net"), s.Constant(shape{batch, 2}, 0.5, -1))
}

func TestInitialValuesDependOnSeedAndName(t *testing.T) {
	initial := func(seed uint64, names ...string) (last []float32) {
		s := nn.NewStore(seed).Bind(nil)
		for _, name := range names {
			last = nn.Floats(s.Param(name, nn.Normal(0, 1), 4))
		}
		return last
	}
	assert.Equal(t, initial(1, "a"), initial(1, "b", "a"))
	assert.NotEqual(t, initial(1, "a"), initial(1, "b"))
	assert.NotEqual(t, initial(1, "a"), initial(2, "a"))
}

func TestInits(t *testing.T) {
	store := nn.NewStore(1)
	s := store.Bind(nil)
	assert.Equal(t, []float32{0, 0}, nn.Floats(s.Param("zeros", nil, 2)))
	assert.Equal(t, []float32{1, 2, 1}, nn.Floats(s.Param("values", nn.Values(1, 2), 3)))
	s.Param("normal", nn.Normal(3, 2), 40000)
	nn.Dense{Units: 100, Gain: 2}.Apply(s, s.Input("x", 1, 400).Node)
	for name, want := range map[string][2]float64{"normal": {3, 2}, "w": {0, 0.1}} {
		p, ok := store.Lookup(name)
		require.True(t, ok)
		mean, deviation := stat.MeanStdDev(optest.Wide(p.Data), nil)
		assert.InDelta(t, want[0], mean, 0.02*want[1], name)
		assert.InEpsilon(t, want[1], deviation, 0.02, name)
	}
}

func TestScopes(t *testing.T) {
	store := nn.NewStore(1)
	s := store.Bind(nil)
	w := s.Sub("a").Param("w", nil, 2)
	s.Sub("ab").Param("w", nil)
	s.Sub("a").Sub("b").Param("w", nil, 1)
	assert.Same(t, w, s.Sub("a").Param("w", nil, 2))
	assert.Equal(t, []string{"a/w", "ab/w", "a/b/w"}, names(s.Nodes()))
	assert.Equal(t, []string{"a/w", "a/b/w"}, names(s.Sub("a").Nodes()))

	nn.Floats(w)[1] = 7
	assert.Equal(t, nn.Param{Name: "a/w", Shape: shape{2}, Data: []float32{0, 7}}, store.Params()[0])
	for _, other := range []*nn.Store{store, store.WithSeed(2)} {
		assert.Same(t, &nn.Floats(w)[0], &nn.Floats(other.Bind(nil).Param("a/w", nil, 2))[0])
	}
	_, ok := store.Lookup("w")
	assert.False(t, ok)
	assert.Nil(t, nn.Floats(nil))
	assert.Nil(t, nn.Floats(s.Tanh(w)), "before a run")
}

func TestGradTakesTheParametersThatTheLossReaches(t *testing.T) {
	s := nn.NewStore(1).Bind(nil)
	w, cut := s.Sub("a").Param("w", nn.Values(3)), s.Sub("a").Param("cut", nn.Values(5))
	s.Sub("a").Param("unused", nil)
	loss := s.Add(s.Mul(w, s.Stop(s.Mul(w, cut))), s.Param("outside", nil))
	weights, err := s.Sub("a").Grad(loss)
	require.NoError(t, err)
	require.Len(t, weights, 1)
	assert.Same(t, w, weights[0])
	eval(t, s, loss)
	assert.Equal(t, []float32{15}, nn.Floats(w.Deriv()))

	_, err = s.Grad(loss)
	assert.ErrorContains(t, err, "gradients already")
}

func TestGraphsOfOneStoreRunAtOnce(t *testing.T) {
	store := nn.NewStore(1)
	var outputs nodes
	var machines []*vm.Machine
	for _, batch := range []int{1, 500, 501, 502} {
		s := store.Bind(nil)
		outputs = append(outputs, network(s, batch))
		m, err := vm.New(s.Graph())
		require.NoError(t, err)
		machines = append(machines, m)
	}
	var group errgroup.Group
	for _, m := range machines {
		group.Go(m.RunAll)
	}
	require.NoError(t, group.Wait())
	for _, y := range outputs {
		assert.Equal(t, nn.Floats(outputs[0]), nn.Floats(y)[y.DataSize()-3:])
	}
}

func TestSaveAndLoad(t *testing.T) {
	store := nn.NewStore(1)
	s := store.Bind(nil)
	s.Param("scalar", nn.Values(2))
	want := eval(t, s, network(s, 1))
	path := filepath.Join(t.TempDir(), "new", "model.safetensors")
	require.NoError(t, store.Save(path, map[string]string{"k": "v"}))
	require.ErrorContains(t, store.Save(filepath.Join(path, "inside"), nil), "model.safetensors")
	file, err := os.ReadFile(path)
	require.NoError(t, err)

	loaded, meta, err := nn.Load(file, 2)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"k": "v"}, meta)
	s = loaded.Bind(nil)
	assert.Equal(t, []float32{2}, nn.Floats(s.Param("scalar", nil)))
	s.Param("added", nil, 2)
	assert.Equal(t, want, eval(t, s, network(s, 1)))

	s.Param("net/0/b", nil, 41)
	require.ErrorContains(t, s.Err(), "net/0/b has shape (40), but this use needs (41)")
	loaded.Seal()
	s = loaded.WithSeed(3).Bind(nil)
	s.Param("missing", nil, 2)
	require.ErrorContains(t, s.Err(), "there is no parameter missing")

	for _, bad := range [][]byte{nil, []byte("not a model at all"), file[:len(file)-1]} {
		_, _, err := nn.Load(bad, 1)
		assert.Error(t, err)
	}
}
