package bench

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ready "github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/tensorfile"
)

func TestBestTakesTheStepsOfFit(t *testing.T) {
	w, err := Lookup("best-mnist:batch=3,side=12")
	require.NoError(t, err)
	m, err := ready.New(*w.preset)
	require.NoError(t, err)
	set, err := w.images(0)
	require.NoError(t, err)
	require.Equal(t, 3, set.Len())
	require.Equal(t, 12, set.Shape().Width)
	history, err := m.Fit(t.Context(), set, w.options(3))
	require.NoError(t, err)

	r, err := w.Begin()
	require.NoError(t, err)
	for _, e := range history.Epochs {
		loss, err := r.Step()
		require.NoError(t, err)
		assert.Equal(t, math.Float32bits(float32(e.Loss)), math.Float32bits(loss), "step %d", e.Step)
	}
	r.Stop()
	_, err = r.Step()
	assert.ErrorIs(t, err, context.Canceled)
}

// moveTolerance bounds the error in a parameter's move, in the Euclidean norm. Adam divides each gradient by its own size
// and Muon magnifies a matrix's weakest directions, so both magnify rounding.
// Muon iterates on the Gram matrix, which squares that: in float32 it is worth about 0.6% of a move.
const moveTolerance = 2e-2

// TestParityOfBest is [TestParity] for the default preset, and goes on to compare two steps of the real Fit with those
// of the peers' optimiser. A first move says little about clipping and the betas, so it also compares the moments.
func TestParityOfBest(t *testing.T) {
	python := torch(t)
	for _, name := range []string{"best-mnist:batch=12", "best-omniglot:batch=12", "best-mnist:batch=7,side=37"} {
		t.Run(name, func(t *testing.T) {
			w, err := Lookup(name)
			require.NoError(t, err)
			// Two places that are within rounding of a tie send the sides to look at different things, and then even
			// the losses differ. So they get three draws of the images; a real difference shows in all of them.
			var off []string
			for seed := range uint64(3) {
				if off = fitDifferences(t, python, w, seed); len(off) == 0 {
					break
				}
			}
			assert.Empty(t, off)
		})
	}
}

// fitDifferences lists what differs among the loss, the gradients, and the moves and moments after two steps.
func fitDifferences(t *testing.T, python string, w Workload, seed uint64) (off []string) {
	t.Helper()
	const steps = 2
	r, err := w.Start()
	require.NoError(t, err)
	perturb(r.Store)
	set, err := w.images(seed)
	require.NoError(t, err)
	batch, all := datasets.Batch{}, make([]int, w.Batch)
	for i := range all {
		all[i] = i
	}
	set.Fill(&batch, all)
	copy(r.Images.Data, batch.Images)
	require.NoError(t, r.Machine.RunAll())
	got := outputs(t, r)
	want := replay(t, python, w.Name, append(inputs(t, r), tensorfile.Tensor{Name: "steps", Shape: []int{1}, Data: []float32{steps}}))

	m, err := ready.New(*w.preset)
	require.NoError(t, err)
	require.Len(t, m.Params().Params(), len(r.Store.Params()))
	for _, p := range m.Params().Params() {
		start, _ := r.Store.Lookup(p.Name)
		require.Equal(t, p.Shape, start.Shape, p.Name)
		copy(p.Data, start.Data)
	}
	o := w.options(steps)
	o.Dir = t.TempDir()
	history, err := m.Fit(t.Context(), set, o)
	require.NoError(t, err)
	require.InEpsilon(t, got["result"][0], history.Epochs[0].Loss, resultTolerance, "the graph's loss is not that of Fit")
	for _, saved := range read(t, filepath.Join(o.Dir, "checkpoint.safetensors")) {
		if start, ok := r.Store.Lookup(saved.Name); ok {
			for i, x := range start.Data {
				saved.Data[i] -= x
			}
			got["move/"+saved.Name] = saved.Data
		} else if saved.Name != "adam/steps" && slices.ContainsFunc(saved.Data, func(x float32) bool { return x != 0 }) {
			got[saved.Name] = saved.Data // a matrix of Muon's has no second moment
		}
	}

	require.Len(t, want, len(got))
	worst := map[float64]float64{}
	for _, tensor := range want {
		require.Len(t, got[tensor.Name], len(tensor.Data), tensor.Name)
		miss, tolerance := relativeError(got[tensor.Name], tensor.Data), apcnTolerance
		if tensor.Name == "result" {
			tolerance = resultTolerance
		} else if strings.HasPrefix(tensor.Name, "move/") {
			miss, tolerance = relativeDistance(got[tensor.Name], tensor.Data), moveTolerance
		}
		if worst[tolerance] = max(worst[tolerance], miss); !(miss < tolerance) {
			off = append(off, fmt.Sprintf("%s by %.2g", tensor.Name, miss))
		}
	}
	t.Logf("draw %d: %d of %d tensors differ; the largest errors are %.2g in the loss, %.2g in a gradient or a moment, and %.2g in a move",
		seed, len(off), len(want), worst[resultTolerance], worst[apcnTolerance], worst[moveTolerance])
	return off
}

// relativeDistance is [relativeError] in the Euclidean norm.
func relativeDistance(got, want []float32) float64 {
	var distance, length float64
	for i, x := range want {
		distance, length = math.Hypot(distance, float64(got[i]-x)), math.Hypot(length, float64(x))
	}
	return distance / length
}
