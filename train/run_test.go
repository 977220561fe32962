package train

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/prep"
)

// ids tells which of the test images an unaugmented batch holds.
func ids(b *datasets.Batch) (ids []int) {
	for i := range b.Size {
		ids = append(ids, int(math.Round(255*float64(b.Images[16*i]))))
	}
	return ids
}

func TestEpochsCoverTheTrainingImagesOnce(t *testing.T) {
	var (
		seen   [3][]int
		held   []int
		sizes  []int
		called []Epoch
	)
	f := newFake()
	f.onStep = func(b *datasets.Batch, at Clock, _ float64) (float64, error) {
		assert.Equal(t, len(sizes), at.Step)
		assert.Equal(t, 12, at.Steps)
		assert.InDelta(t, 0.2-0.1*float64(at.Step)/12, at.Rate, 1e-12)
		seen[at.Step/4] = append(seen[at.Step/4], ids(b)...)
		sizes = append(sizes, b.Size)
		return float64(b.Size), nil
	}
	f.onScore = func(_ context.Context, set *datasets.Set) (float64, error) {
		var b datasets.Batch
		set.Fill(&b, []int{0, 1, 2, 3, 4})
		held = ids(&b)
		return 0.5, nil
	}
	o := options(t.TempDir())
	o.Augment, o.OnEpoch = Augment{}, func(e Epoch) { called = append(called, e) }
	out, h := finish(t, f, o)

	assert.Equal(t, slices.Repeat([]int{4, 4, 4, 3}, 3), sizes)
	all := make([]int, 20)
	for i := range all {
		all[i] = i
	}
	for _, epoch := range seen {
		assert.ElementsMatch(t, all, slices.Concat(epoch, held))
	}
	assert.NotEqual(t, seen[0], seen[1])
	assert.Equal(t, h.Epochs, called)
	assert.Equal(t, [][]string{
		{"epoch", "step", "loss", "rate", "validation_mse"},
		{"1", "4", "3.8", "0.175", "0.5"}, // the mean over images: (3·4·4 + 3·3) / 15
		{"2", "8", "3.8", "0.14166667", "0.5"},
		{"3", "12", "3.8", "0.10833333", "0.5"},
	}, out.log)
}

func TestSeedDecidesTheRun(t *testing.T) {
	result := func(seed uint64) outcome {
		o := options(t.TempDir())
		o.Seed, o.Validation = seed, 0
		out, h := finish(t, newFake(), o)
		assert.Empty(t, h.Metric)
		return out
	}
	first := result(1)
	assert.Equal(t, first, result(1))
	assert.NotEqual(t, first.weights, result(2).weights)
	assert.Equal(t, []string{"epoch", "step", "loss", "rate"}, first.log[0])
}

func TestTheMetricStaysTextInTheLog(t *testing.T) {
	o := options(t.TempDir())
	o.Metric = "=1+1,\"x\"\ny"
	out, _ := finish(t, newFake(), o)
	assert.Equal(t, "validation_"+o.Metric, out.log[0][4], "one cell, and no formula")
}

func TestBatchLargerThanTheData(t *testing.T) {
	h, err := Run(t.Context(), newFake(), images(t, 1), Options{Epochs: 2, BatchSize: math.MaxInt, Rate: Constant(1)})
	require.NoError(t, err)
	assert.Equal(t, 2, h.Epochs[1].Step)
}

func TestInvalidOptions(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"Options.Epochs is 0":                  func(o *Options) { o.Epochs = 0 },
		"more steps than":                      func(o *Options) { o.Epochs = math.MaxInt },
		"Options.BatchSize is -1":              func(o *Options) { o.BatchSize = -1 },
		"Options.Rate: the schedule has no":    func(o *Options) { o.Rate = nil },
		"Options.Rate: point 1 has the neg":    func(o *Options) { o.Rate = Linear(1, -1) },
		"Options.Rate: point 0 has the value":  func(o *Options) { o.Rate = Constant(math.NaN()) },
		"Options.Rate: point 1 has progress 5": func(o *Options) { o.Rate = WarmupDecay(1, 5) },
		"progress 0.1, want 0.5 to 1":          func(o *Options) { o.Rate = Ramp(0, 1, 0.5, 0.1) },
		"Options.Validation is 1":              func(o *Options) { o.Validation = 1 },
		"Options.Validation is NaN":            func(o *Options) { o.Validation = math.NaN() },
		"holds out none of the 20 images":      func(o *Options) { o.Validation = 0.001 },
		"Options.Augment.Shift is 4":           func(o *Options) { o.Augment.Shift = 4 },
		"Options.Augment.Rotate is NaN":        func(o *Options) { o.Augment.Rotate = math.NaN() },
		"Options.Augment.Zoom is 10":           func(o *Options) { o.Augment.Zoom = 10 },
		"Options.CheckpointEvery is -1s":       func(o *Options) { o.CheckpointEvery = -time.Second },
		"Options.TensorBoard needs a folder":   func(o *Options) { o.TensorBoard = true },
		"is no train.Freezer":                  func(o *Options) { o.Freeze = []string{"weights"} },
		"Options.Dir":                          func(o *Options) { o.Dir = "run_test.go" },
	} {
		o := options("")
		change(&o)
		_, err := Run(t.Context(), newFake(), images(t, 20), o)
		require.ErrorContains(t, err, want)
	}
	_, err := Run(t.Context(), newFake(), nil, options(""))
	require.ErrorContains(t, err, "no images")
	_, err = Run(t.Context(), nil, images(t, 20), options(""))
	require.ErrorContains(t, err, "learner is nil")
}

func TestFailuresNeverReachACheckpoint(t *testing.T) {
	want, _ := finish(t, newFake(), options(t.TempDir()))
	broken := errors.New("broken")
	nan := float32(math.NaN())
	for message, c := range map[string]struct {
		step   int
		loss   float64
		weight float32
		err    error
	}{
		"step 5 (epoch 2): the loss is NaN":          {step: 5, loss: math.NaN()},
		"step 5 (epoch 2): the loss is +Inf":         {step: 5, loss: math.Inf(1)},
		"step 5 (epoch 2): broken":                   {step: 5, err: broken},
		"validation after epoch 2: the mse is NaN":   {step: 7, weight: nan},
		`after 6 steps: tensor "weights" holds NaN `: {step: 5, weight: nan},
	} {
		synctest.Test(t, func(t *testing.T) {
			f, o := newFake(), options(t.TempDir())
			f.onStep = func(_ *datasets.Batch, at Clock, loss float64) (float64, error) {
				time.Sleep(checkpointEvery / 3)
				if at.Step != c.step {
					return loss, nil
				}
				f.weights[1] = c.weight
				return c.loss, c.err
			}
			h, err := Run(t.Context(), f, images(t, 20), o)
			require.ErrorContains(t, err, message)
			assert.Equal(t, c.err != nil, errors.Is(err, broken))
			assert.Len(t, h.Epochs, 1)

			got, h := finish(t, newFake(), o)
			assert.Equal(t, want, got)
			assert.Equal(t, c.step/3*3, h.ResumedFromStep, "a checkpoint is due every third step")
		})
	}
}

func TestLastUpdateIsCheckedWithoutAFolder(t *testing.T) {
	f := newFake()
	f.after(func(Clock) { f.weights[1] = float32(math.Inf(1)) })
	_, err := Run(t.Context(), f, images(t, 1), Options{Epochs: 1, BatchSize: 1, Rate: Constant(1)})
	require.ErrorContains(t, err, `"weights" holds +Inf at index 1`)
}

func TestProgressLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake()
		f.onStep = func(_ *datasets.Batch, at Clock, _ float64) (float64, error) {
			if at.Step == 0 {
				time.Sleep(time.Minute) // planning, which the estimate must leave out
			}
			time.Sleep(8 * time.Second)
			return 0.25, nil
		}
		f.onScore = func(context.Context, *datasets.Set) (float64, error) { return 0.5, nil }
		var out strings.Builder
		o := options("")
		o.Epochs, o.BatchSize, o.Progress = 1, 2, &out
		_, err := Run(t.Context(), f, images(t, 20), o)
		require.NoError(t, err)
		assert.Equal(t, `training on 15 images (5 more held out): 8 steps, 8 an epoch
expected to take about 48s more, at 8000.0 ms a step
step 6/8  epoch 1/1  loss 0.25  16s left
epoch 1/1  loss 0.25  validation mse 0.5  124.0s
`, out.String())
	})
}

func TestARunThatIsAllButOverGetsNoEstimate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake()
		f.onStep = func(*datasets.Batch, Clock, float64) (float64, error) {
			time.Sleep(300 * time.Millisecond)
			return 0.25, nil
		}
		var out strings.Builder
		_, err := Run(t.Context(), f, images(t, 6), Options{Epochs: 1, BatchSize: 1, Rate: Constant(1), Progress: &out})
		require.NoError(t, err)
		assert.Equal(t, "training on 6 images: 6 steps, 6 an epoch\nepoch 1/1  loss 0.25  1.8s\n", out.String())
	})
}

func TestStepsAllocateNothing(t *testing.T) {
	data := images(t, 2000)
	allocations := func(batchSize int) float64 {
		o := options("")
		o.BatchSize, o.Progress, o.Augment.Rotate = batchSize, io.Discard, 10
		return testing.AllocsPerRun(2, func() {
			_, err := Run(t.Context(), newFake(), data, o)
			require.NoError(t, err)
		})
	}
	assert.InDelta(t, allocations(1500), allocations(1), 50, "3 steps against 4500")
}

// idle is a learner that does nothing.
type idle struct{ *fake }

func (idle) Step(*datasets.Batch, Clock) (float64, error) { return 0, nil }

// BenchmarkLoop measures what the loop adds to a step on 100 images of 28×28.
func BenchmarkLoop(b *testing.B) {
	const perEpoch = 600
	shape := prep.Shape{Height: 28, Width: 28, Channels: 1}
	data, err := datasets.New(prep.Spec{Shape: shape}, slices.Repeat([]uint8{1}, perEpoch*100*shape.Size()), nil, nil)
	require.NoError(b, err)
	for name, a := range map[string]Augment{"plain": {}, "shift": {Shift: 2}, "shift+flip": {Shift: 2, Flip: true}, "turn": {Turn: true}, "shift+warp": {Shift: 2, Rotate: 10, Zoom: 0.1}} {
		b.Run(name, func(b *testing.B) {
			o := Options{Epochs: 1, BatchSize: 100, Rate: Constant(1), Augment: a, Progress: io.Discard}
			for b.Loop() {
				_, err := Run(b.Context(), idle{newFake()}, data, o)
				require.NoError(b, err)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*perEpoch), "µs/step")
		})
	}
}
