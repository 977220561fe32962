package train

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model/boardtest"
	"github.com/x/apcn/internal/tensorfile"
)

func TestResumeFromEveryStep(t *testing.T) {
	want, _ := finish(t, newFake(), options(t.TempDir()))
	for steps := range 13 { // a multiple of 4 interrupts the validation
		o := options(t.TempDir())
		interrupt(t, newFake(), o, steps)
		got, h := finish(t, newFake(), o)
		assert.Equal(t, want, got, "after %d steps", steps)
		assert.Equal(t, steps, h.ResumedFromStep)
	}
}

func TestStoppedLearnerContinues(t *testing.T) {
	want, _ := finish(t, newFake(), options(t.TempDir()))
	f, o := newFake(), options(t.TempDir())
	interrupt(t, f, o, 3)
	interrupt(t, f, o, 6)
	got, _ := finish(t, newFake(), o)
	assert.Equal(t, want, got)
}

func TestTheOptimiserIsRestoredButNotCompared(t *testing.T) {
	f, o := newFake(), options(t.TempDir())
	f.spare = []float32{7}
	interrupt(t, f, o, 3)
	f.spare[0] = 0
	_, h := finish(t, f, o)
	assert.Equal(t, 3, h.ResumedFromStep)
	assert.Equal(t, []float32{7}, f.spare)
}

// The first call has no TensorBoard, and the second crashes two epochs after its checkpoint.
func TestTensorBoardShowsEachEpochOnce(t *testing.T) {
	o := options(t.TempDir())
	o.Epochs = 5
	interrupt(t, newFake(), o, 6)
	o.TensorBoard = true
	crashing := newFake()
	crashing.onStep = func(_ *datasets.Batch, at Clock, loss float64) (float64, error) {
		return loss / float64(13-at.Step), nil
	}
	_, err := Run(t.Context(), crashing, images(t, 20), o)
	require.ErrorContains(t, err, "step 13")
	_, h := finish(t, newFake(), o)
	require.Equal(t, 6, h.ResumedFromStep)

	want := map[string][][2]float64{}
	for _, e := range h.Epochs {
		for tag, x := range map[string]float64{"train/loss": e.Loss, "train/rate": e.Rate, "train/seconds": e.Seconds, "validation/mse": e.Score} {
			want[tag] = append(want[tag], [2]float64{float64(e.Step), float64(float32(x))})
		}
	}
	assert.Equal(t, want, boardtest.Read(t, filepath.Join(o.Dir, boardName)).Scalars)
}

func TestCompleteRunIsRestored(t *testing.T) {
	o := options(t.TempDir())
	want, first := finish(t, newFake(), o)
	before := files(t, o.Dir)

	var out strings.Builder
	o.Progress = &out
	got, h := finish(t, newFake().after(func(Clock) { t.Error("a step was repeated") }), o)
	assert.Equal(t, want, got)
	first.ResumedFromStep = 12
	assert.Equal(t, first, h)
	assert.Equal(t, before, files(t, o.Dir))
	assert.Contains(t, out.String(), "is complete")
}

func TestSecondsAddUpAcrossResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := options(t.TempDir())
		ctx, cancel := context.WithTimeout(t.Context(), 5500*time.Millisecond)
		defer cancel()
		slow := func(Clock) { time.Sleep(time.Second) }
		_, err := Run(ctx, newFake().after(slow), images(t, 20), o)
		require.Equal(t, context.DeadlineExceeded, err)

		time.Sleep(time.Hour)
		_, h := finish(t, newFake().after(slow), o)
		assert.Equal(t, 6, h.ResumedFromStep)
		assert.InDelta(t, 12, h.Seconds, 1e-9)
		for _, e := range h.Epochs {
			assert.InDelta(t, 4, e.Seconds, 1e-9)
		}
	})
}

func TestDifferentRunIsRefused(t *testing.T) {
	dir := t.TempDir()
	interrupt(t, newFake(), options(dir), 6)
	before := files(t, dir)
	type call struct {
		*fake
		Options
		data *datasets.Set
	}
	other, err := images(t, 21).Subset([]int{20, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19})
	require.NoError(t, err)
	for want, change := range map[string]func(*call){
		"Model.Width was 2 and is now 3":                 func(c *call) { c.width = 3 },
		"Options.Epochs was 3 and is now 4":              func(c *call) { c.Epochs = 4 },
		"Options.BatchSize was 4 and is now 5":           func(c *call) { c.BatchSize = 5 },
		"Options.Seed was 1152921504606846976 and":       func(c *call) { c.Seed++ },
		"Options.Rate was":                               func(c *call) { c.Rate = Constant(1) },
		"Options.Validation was 0.25 and is now 0":       func(c *call) { c.Validation = 0 },
		"Options.Augment.Flip was true and is now false": func(c *call) { c.Augment.Flip = false },
		"Options.Augment.Rotate was 0 and is now 5":      func(c *call) { c.Augment.Rotate = 5 },
		"Data.Images was 20 and is now 19":               func(c *call) { c.data = images(t, 19) },
		"Data.Fingerprint was":                           func(c *call) { c.data = other },
		"the starting weights differ":                    func(c *call) { c.weights[1] = 3 },
	} {
		c := call{newFake(), options(dir), images(t, 20)}
		change(&c)
		_, err := Run(t.Context(), c.fake, c.data, c.Options)
		require.ErrorContains(t, err, want)
		assert.Equal(t, newFake().weights[:1], c.weights[:1], want)
		assert.Equal(t, before, files(t, dir), want)
	}
}

func TestUnusableFolderIsRefusedAndKept(t *testing.T) {
	withMeta := func(key, old, replacement string) func(string) error {
		return func(path string) error {
			f, err := tensorfile.Open(path)
			require.NoError(t, err)
			f.Meta[key] = strings.Replace(f.Meta[key], old, replacement, 1)
			return tensorfile.Save(path, state(newFake()), f.Meta)
		}
	}
	for want, spoil := range map[string]func(checkpoint string) error{
		"cut short":                   func(path string) error { return os.Truncate(path, 100) },
		"has a log.csv but no":        os.Remove,
		"not a training checkpoint":   withMeta("format", checkpointFormat, "model"),
		`format version "2"`:          withMeta("version", checkpointVersion, "2"),
		"is damaged: invalid":         withMeta("run", "{", "?"),
		"has no step 1 after 1 epoch": withMeta("run", `"step":6`, `"step":1`),
	} {
		o := options(t.TempDir())
		interrupt(t, newFake(), o, 6)
		require.NoError(t, spoil(filepath.Join(o.Dir, checkpointName)))
		before := files(t, o.Dir)
		_, err := Run(t.Context(), newFake(), images(t, 20), o)
		require.ErrorContains(t, err, want)
		assert.Equal(t, before, files(t, o.Dir), want)
	}
}

func TestOneRunAtATime(t *testing.T) {
	o := options(t.TempDir())
	var second error
	finish(t, newFake().after(func(Clock) { _, second = Run(t.Context(), newFake(), images(t, 20), o) }), o)
	require.ErrorContains(t, second, "another run is using")
}

func TestLeftoversOfACrashAreCleared(t *testing.T) {
	want, _ := finish(t, newFake(), options(t.TempDir()))
	o := options(t.TempDir())
	interrupt(t, newFake(), o, 6)
	partial := filepath.Join(o.Dir, checkpointName+".partial-X")
	require.NoError(t, os.WriteFile(partial, []byte("half"), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(o.Dir, logName), []byte("epoch,st"), 0o666))

	got, _ := finish(t, newFake(), o)
	assert.Equal(t, want, got)
	assert.NoFileExists(t, partial)
}

// The checkpoint in testdata was saved after 6 steps. It also pins the order
// and augmentation of the images, which a saved run relies on.
func TestVersion1Resumes(t *testing.T) {
	want, _ := finish(t, newFake(), options(t.TempDir()))
	o := options(t.TempDir())
	require.NoError(t, os.CopyFS(o.Dir, os.DirFS("testdata/v1")))
	got, h := finish(t, newFake(), o)
	assert.Equal(t, 6, h.ResumedFromStep)
	assert.InEpsilonSlice(t, want.weights, got.weights, 1e-5) // some CPUs fuse multiply and add
}

func TestFiftyKills(t *testing.T) {
	const dirVariable = "TRAIN_TEST_KILLED_DIR"
	long := func(dir string) Options {
		o := options(dir)
		o.Epochs = 250
		return o
	}
	if dir := os.Getenv(dirVariable); dir != "" {
		// The child saves after every step, so that most kills land in a save.
		// It reports when its first step is saved, and never reaches the end.
		o, steps := long(dir), 0
		o.CheckpointEvery = time.Nanosecond
		finish(t, newFake().after(func(Clock) {
			switch steps++; steps {
			case 2:
				fmt.Println("running")
			case 20:
				time.Sleep(time.Minute)
			}
		}), o)
		return
	}

	dir := t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFiftyKills$")
		child.Env = append(os.Environ(), dirVariable+"="+dir)
		out, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		line, err := bufio.NewReader(out).ReadString('\n')
		require.NoError(t, err)
		require.Equal(t, "running\n", line)
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
	}
	want, _ := finish(t, newFake(), long(t.TempDir()))
	got, h := finish(t, newFake(), long(dir))
	assert.Equal(t, want, got)
	assert.GreaterOrEqual(t, h.ResumedFromStep, 50)
	assert.Len(t, files(t, dir), 2)
}
