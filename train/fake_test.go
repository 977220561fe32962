package train

import (
	"context"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/prep"
)

// fake is a learner whose state depends on every pixel, batch and clock that
// it has seen, and on their order.
type fake struct {
	width   int
	weights []float32
	spare   []float32 // state that no step changes

	onStep  func(b *datasets.Batch, at Clock, loss float64) (float64, error)
	onScore func(ctx context.Context, set *datasets.Set) (float64, error)
}

func newFake() *fake { return &fake{width: 2, weights: []float32{1, 2}} }

func (f *fake) Step(b *datasets.Batch, at Clock) (float64, error) {
	var sum float32
	for i, v := range b.Images {
		sum += v * float32(i%7+1)
	}
	f.weights[0] = f.weights[0]/2 + sum*float32(at.Rate)
	f.weights[1] += f.weights[0] * float32(at.Progress())
	if f.onStep != nil {
		return f.onStep(b, at, float64(f.weights[0]))
	}
	return float64(f.weights[0]), nil
}

func (f *fake) Score(ctx context.Context, set *datasets.Set) (float64, error) {
	if f.onScore != nil {
		return f.onScore(ctx, set)
	}
	return float64(f.weights[1]), ctx.Err()
}

func (f *fake) State() (weights, optimiser []Tensor) {
	return []Tensor{{Name: "weights", Shape: []int{2}, Data: f.weights}}, []Tensor{{Name: "spare", Shape: []int{len(f.spare)}, Data: f.spare}}
}

func (f *fake) Settings() any { return map[string]int{"Width": f.width} }

// after makes f call do at the end of every step.
func (f *fake) after(do func(at Clock)) *fake {
	f.onStep = func(_ *datasets.Batch, at Clock, loss float64) (float64, error) {
		do(at)
		return loss, nil
	}
	return f
}

// images returns n distinct 4×4 images, in which image i starts with the byte i.
func images(t testing.TB, n int) *datasets.Set {
	t.Helper()
	pixels := make([]uint8, 16*n)
	for i := range pixels {
		pixels[i] = uint8(i/16 + i%16*i)
	}
	set, err := datasets.New(prep.Spec{Shape: prep.Shape{Height: 4, Width: 4, Channels: 1}}, pixels, nil, nil)
	require.NoError(t, err)
	return set
}

// options makes 20 images into 3 epochs of 4 steps, the last of them short.
func options(dir string) Options {
	return Options{
		Epochs: 3, BatchSize: 4, Seed: 1 << 60, Rate: Linear(0.2, 0.1), Validation: 0.25,
		Augment: Augment{Shift: 1, Flip: true}, Dir: dir, Metric: "mse",
	}
}

// outcome is what a run leaves, without its times.
type outcome struct {
	weights []float32
	epochs  []Epoch
	log     [][]string
}

// finish runs f to the end on 20 images.
func finish(t *testing.T, f *fake, o Options) (outcome, *History) {
	t.Helper()
	h, err := Run(t.Context(), f, images(t, 20), o)
	require.NoError(t, err)
	out := outcome{weights: f.weights, epochs: slices.Clone(h.Epochs)}
	for i := range out.epochs {
		out.epochs[i].Seconds = 0
	}
	for _, row := range readLog(t, o.Dir) {
		out.log = append(out.log, slices.Delete(row, 4, 5))
	}
	return out, h
}

// interrupt cancels a run on 20 images once it has done some steps.
func interrupt(t *testing.T, f *fake, o Options, steps int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if steps == 0 {
		cancel()
	}
	f.after(func(at Clock) {
		if at.Step+1 == steps {
			cancel()
		}
	})
	_, err := Run(ctx, f, images(t, 20), o)
	require.Equal(t, context.Canceled, err)
}

func readLog(t *testing.T, dir string) [][]string {
	t.Helper()
	f, err := os.Open(filepath.Join(dir, logName))
	require.NoError(t, err)
	rows, err := csv.NewReader(f).ReadAll()
	require.NoError(t, err)
	require.NoError(t, f.Close())
	return rows
}

// files returns the contents of dir, apart from the lock.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	contents := map[string]string{}
	for _, e := range entries {
		if e.Name() != lockName {
			data, err := os.ReadFile(filepath.Join(dir, e.Name()))
			require.NoError(t, err)
			contents[e.Name()] = string(data)
		}
	}
	return contents
}
