// Package modeltest checks what every ready-made model promises. It changes GOMAXPROCS, so its tests must not be parallel.
package modeltest

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// Model is a ready-made model.
type Model interface {
	Fit(ctx context.Context, set *datasets.Set, o train.Options) (*train.History, error)
	Evaluate(ctx context.Context, set *datasets.Set) (float64, error)
	Save(path string) error
	Params() *nn.Store
}

// Input and Classes are those of [Bars].
var (
	Input   = prep.Spec{Shape: prep.Shape{Height: 8, Width: 10, Channels: 1}}
	Classes = []string{"top", "middle", "bottom"}
)

// Bars returns n noisy images, each with a bright bar at the height that its class names.
func Bars(t *testing.T, n int) *datasets.Set {
	t.Helper()
	size := Input.Shape.Size()
	pixels, labels := make([]uint8, n*size), make([]int, n)
	for i := range pixels {
		label := i / size % len(Classes)
		labels[i/size], pixels[i] = label, uint8(i%1009*(i%1009)%101)
		if i%size/Input.Shape.Width/3 == label {
			pixels[i] += 150
		}
	}
	set, err := datasets.New(Input, pixels, labels, Classes)
	require.NoError(t, err)
	return set
}

// Inputs returns all the images of a set as one batch.
func Inputs(set *datasets.Set) []float32 {
	var b datasets.Batch
	indices := make([]int, set.Len())
	for i := range indices {
		indices[i] = i
	}
	set.Fill(&b, indices)
	return b.Images
}

// Options returns those of a short run.
func Options(epochs, batch int) train.Options {
	return train.Options{Epochs: epochs, BatchSize: batch, Rate: train.Linear(0.01, 0.001)}
}

// Fit requires a run to succeed.
func Fit(t *testing.T, m Model, set *datasets.Set, o train.Options) *train.History {
	t.Helper()
	history, err := m.Fit(t.Context(), set, o)
	require.NoError(t, err)
	return history
}

// Score requires an evaluation to succeed.
func Score(t *testing.T, m Model, set *datasets.Set) float64 {
	t.Helper()
	score, err := m.Evaluate(t.Context(), set)
	require.NoError(t, err)
	return score
}

// Bytes returns the file that a model saves.
func Bytes(t *testing.T, m Model) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "new folder", "model.safetensors")
	require.NoError(t, m.Save(path))
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	return file
}

// same requires two models to save the same file, and names the first parameter that differs.
func same(t *testing.T, want, got Model, when string) {
	t.Helper()
	for _, p := range want.Params().Params() {
		q, _ := got.Params().Lookup(p.Name)
		require.True(t, slices.Equal(p.Data, q.Data), "%s differs %s", p.Name, when)
	}
	require.True(t, slices.Equal(Bytes(t, want), Bytes(t, got)), "the file differs %s", when)
}

// polled is a context that runs a function whenever it is asked for its error, as Fit does before each step.
type polled struct {
	context.Context
	poll func() error
}

func (p polled) Err() error { return p.poll() }

// Kind is a kind of model for [Bars].
type Kind[M Model] struct {
	New  func(seed uint64) (M, error)
	Load func(file []byte) (M, error)
	Open func(path string) (M, error)
	// Use, unless nil, calls the methods that take an image.
	Use func(m M, img image.Image) error
}

func (k Kind[M]) make(t *testing.T, seed uint64) M {
	t.Helper()
	m, err := k.New(seed)
	require.NoError(t, err)
	return m
}

func (k Kind[M]) fitted(t *testing.T, seed uint64, set *datasets.Set, o train.Options) M {
	t.Helper()
	m := k.make(t, seed)
	Fit(t, m, set, o)
	return m
}

// Run checks each promise in a subtest.
func (k Kind[M]) Run(t *testing.T) {
	t.Run("any batch size", k.batchSizes)
	t.Run("the same bits at any GOMAXPROCS", k.repeats)
	t.Run("a warm step allocates nothing", k.allocations)
	t.Run("save and load", k.roundTrip)
	t.Run("an interrupted run resumes", k.resumes)
	t.Run("an interrupted validation resumes", k.resumesScores)
	t.Run("frozen parameters", k.freezes)
	t.Run("many goroutines", k.goroutines)
	t.Run("flat memory", k.flatMemory)
	t.Run("no leaks", k.leavesNothing)
	t.Run("Python reads the weights", k.python)
	t.Run("wrong data", k.wrongData)
	t.Run("a diverging run", k.diverges)
	t.Run("wrong files", k.wrongFiles)
}

func (k Kind[M]) batchSizes(t *testing.T) {
	set := Bars(t, 13)
	for batch, steps := range map[int]int{1: 13, 4: 4, 500: 1} {
		history := Fit(t, k.make(t, 1), set, Options(2, batch))
		require.Equal(t, 2*steps, history.Epochs[1].Step)
	}
	m, o := k.make(t, 1), train.Options{Epochs: 1, Validation: 0.3}
	_, held, err := set.Split(o.Validation, o.Seed)
	require.NoError(t, err)
	history := Fit(t, m, set, o)
	require.InDelta(t, Score(t, m, held), history.Epochs[0].Score, 0, "the options need only Epochs")
}

func (k Kind[M]) repeats(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	set, o := Bars(t, 600), Options(2, 300) // large enough to be shared among threads
	want := k.fitted(t, 1, set, o)
	for _, threads := range []int{2, 5} {
		runtime.GOMAXPROCS(threads)
		same(t, want, k.fitted(t, 1, set, o), fmt.Sprint("at GOMAXPROCS ", threads))
	}
	require.NotEqual(t, k.make(t, 1).Params().Params(), k.make(t, 2).Params().Params(), "the seed matters")
}

// The counts are those of the whole process, and a new epoch or phase may allocate, so most steps must show none.
func (k Kind[M]) allocations(t *testing.T) {
	const steps = 40
	var stats runtime.MemStats
	counts := make([]uint64, 0, 2*steps)
	_, err := k.make(t, 1).Fit(polled{t.Context(), func() error {
		before := stats.Mallocs
		runtime.ReadMemStats(&stats)
		counts = append(counts, stats.Mallocs-before)
		return nil
	}}, Bars(t, steps*8), Options(1, 8))
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(counts), steps)
	require.Zero(t, slices.Sorted(slices.Values(counts))[steps*3/4], "allocations by step: %v", counts)
}

func (k Kind[M]) roundTrip(t *testing.T) {
	set, o := Bars(t, 12), Options(2, 6)
	m, path := k.fitted(t, 7, set, o), filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, m.Save(path))
	opened, err := k.Open(path)
	require.NoError(t, err)
	same(t, m, opened, "after Open")
	require.InDelta(t, Score(t, m, set), Score(t, opened, set), 0)
	Fit(t, m, set, o)
	Fit(t, opened, set, o)
	same(t, m, opened, "after further training")
	require.Error(t, m.Save(filepath.Join(path, "inside a file")))
}

// The run is stopped after every few steps, and so on both sides of any change of phase.
// It is taken up by the model that was stopped and by a new one in turn.
func (k Kind[M]) resumes(t *testing.T) {
	set, o := Bars(t, 20), Options(3, 5)
	o.Augment = train.Augment{Shift: 1, Rotate: 5}
	want := k.fitted(t, 1, set, o)
	o.Dir = t.TempDir()
	var m M
	for call := range 4 {
		if call%2 == 0 {
			m = k.make(t, 1)
		}
		polls := 0
		history, err := m.Fit(polled{t.Context(), func() error {
			if polls++; polls > 3 && call < 3 {
				return context.Canceled
			}
			return nil
		}}, set, o)
		require.NotNil(t, history, "call %d: %v", call, err)
		require.Equal(t, 3*call, history.ResumedFromStep)
		require.Equal(t, call < 3, errors.Is(err, context.Canceled), "call %d: %v", call, err)
	}
	same(t, want, m, "after resuming")
	Fit(t, m, set, o)
	same(t, want, m, "after repeating a run that is complete")

	require.NoError(t, os.RemoveAll(o.Dir))
	Fit(t, m, set, o)
	o.Dir = ""
	Fit(t, want, set, o)
	same(t, want, m, "after a new run in the emptied folder")
}

// Each call makes one step, and is stopped as it begins to score that epoch.
func (k Kind[M]) resumesScores(t *testing.T) {
	set, o := Bars(t, 120), Options(4, 120)
	o.Validation = 0.9
	want := Fit(t, k.make(t, 1), set, o)
	o.Dir = t.TempDir()
	for call := range o.Epochs {
		polls := 0
		_, err := k.make(t, 1).Fit(polled{t.Context(), func() error {
			if polls++; polls > 1+min(call, 1) {
				return context.Canceled
			}
			return nil
		}}, set, o)
		require.ErrorIs(t, err, context.Canceled)
	}
	got := Fit(t, k.make(t, 1), set, o)
	require.Equal(t, o.Epochs, got.ResumedFromStep)
	for i := range want.Epochs {
		want.Epochs[i].Seconds, got.Epochs[i].Seconds = 0, 0
	}
	require.Equal(t, want.Epochs, got.Epochs)
}

func (k Kind[M]) goroutines(t *testing.T) {
	set, o := Bars(t, 12), Options(5, 6)
	m, folder := k.make(t, 1), t.TempDir()
	var group errgroup.Group
	group.Go(func() error {
		_, err := m.Fit(t.Context(), set, o)
		return err
	})
	for i := range 4 {
		group.Go(func() error {
			_, err := m.Evaluate(t.Context(), set.Head(1+i%2))
			return err
		})
		group.Go(func() error { return m.Save(filepath.Join(folder, fmt.Sprint(i))) })
		if k.Use != nil {
			group.Go(func() error { return k.Use(m, set.Image(i)) })
		}
	}
	require.NoError(t, group.Wait())
	same(t, k.fitted(t, 1, set, o), m, "after use during training")

	scores := make([]float64, 8)
	for i := range scores {
		group.Go(func() (err error) {
			scores[i], err = m.Evaluate(t.Context(), set)
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.Equal(t, slices.Repeat([]float64{Score(t, m, set)}, len(scores)), scores)
}

func (k Kind[M]) wrongData(t *testing.T) {
	m := k.make(t, 1)
	small, err := datasets.New(prep.Spec{Shape: prep.Shape{Height: 2, Width: 2, Channels: 1}}, make([]uint8, 4), []int{0}, Classes)
	require.NoError(t, err)
	for set, want := range map[*datasets.Set]string{
		nil: "nil or empty", Bars(t, 3).Head(0): "nil or empty", small: "shape (2, 2, 1), but the model takes (8, 10, 1)",
	} {
		_, err := m.Fit(t.Context(), set, Options(1, 1))
		require.ErrorContains(t, err, want)
		_, err = m.Evaluate(t.Context(), set)
		require.ErrorContains(t, err, want)
	}
	for want, o := range map[string]train.Options{
		"Epochs is 0": {}, "BatchSize is -1": {Epochs: 1, BatchSize: -1}, "Validation is NaN": {Epochs: 1, Validation: math.NaN()},
	} {
		_, err := m.Fit(t.Context(), Bars(t, 3), o)
		require.ErrorContains(t, err, want)
	}
	_, err = m.Evaluate(polled{t.Context(), func() error { return context.Canceled }}, Bars(t, 3))
	require.ErrorIs(t, err, context.Canceled)
	same(t, k.make(t, 1), m, "after the errors")
}

func (k Kind[M]) diverges(t *testing.T) {
	m, o := k.make(t, 1), Options(20, 6)
	o.Rate = train.Constant(1e30)
	_, err := m.Fit(t.Context(), Bars(t, 6), o)
	require.ErrorContains(t, err, "the first node that is not finite")
	Bytes(t, m) // which refuses weights that are not finite
}
