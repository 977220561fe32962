package experiment

import (
	"bufio"
	"context"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/clitest"
	"github.com/x/apcn/internal/model/boardtest"
	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

// small is a whole experiment on any kind of model, with epochs of two steps.
func small(ctx context.Context, env cli.Env) error {
	r := New(env, "small", "Trains a small model.")
	recipe := Presets(r, map[string]train.Options{
		"paper": {Epochs: 80, BatchSize: 32, Validation: 0.2, Augment: train.Augment{Shift: 1, Rotate: 5}},
	})
	kind := r.Flags.String("model", "gated", "or gridded, or apcn")
	if err := r.Read(); err != nil {
		return err
	}
	if err := r.Prepare(ctx, clitest.Digits, recipe.Value()); err != nil {
		return err
	}
	if err := r.Claim(); err != nil {
		return err
	}
	defer r.Release()
	r.Data.Train = r.Data.Train.Head(80)
	// A process waits for its signal after four epochs, so that it cannot finish first on a busy machine.
	epochs := 0
	r.Options.OnEpoch = func(train.Epoch) {
		if epochs++; epochs == 4 && os.Getenv(argsVariable) != "" {
			<-ctx.Done()
		}
	}

	var m modeltest.Model
	var err error
	if input := r.Data.Train.Prep(); *kind == "apcn" {
		m, err = apcn.New(clitest.SmallAPCN(input))
	} else {
		c := sblwta.Paper(input, r.Data.Train.Classes(), sblwta.Stack{{Blocks: 16, Units: 2, Activation: packed.LWTA}})
		c.Cut, c.Keep = 0.2, []int{5000} // kills fall on both sides of the cut
		if *kind == "gridded" {
			c = c.WithWeights(sblwta.Gridded)
			c.Cut, c.Keep, c.MaxBytes, c.Prior.Weights = 0.3, []int{6}, 1500, 0.1
		}
		m, err = sblwta.New(c)
	}
	if err != nil {
		return err
	}
	history, err := r.Fit(ctx, m.Fit)
	if err != nil {
		return err
	}
	if err := m.Save(r.Path("model.safetensors")); err != nil {
		return err
	}
	var report Report
	report.Training(history, "curve.png", "Score", "")
	report.Picture("digit.png", "A digit", "")(r.Data.Test.Image(0), nil)
	return r.Finish(&report)
}

const argsVariable = "EXPERIMENT_TEST_ARGS"

// TestMain makes the test binary the program small, if the environment has arguments for that.
func TestMain(m *testing.M) {
	if args := os.Getenv(argsVariable); args != "" {
		os.Args = strings.Fields("small " + args)
		cli.Main(small)
		return
	}
	m.Run()
}

// start runs small in a process until that has logged two epochs, and returns the step from which it resumed.
func start(t *testing.T, threads int, args string) (process *exec.Cmd, resumed int) {
	t.Helper()
	program, err := os.Executable()
	require.NoError(t, err)
	process = exec.CommandContext(t.Context(), program)
	process.Env = append(os.Environ(), argsVariable+"="+args, fmt.Sprint("GOMAXPROCS=", threads))
	log, err := process.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	for lines, epochs, last := bufio.NewScanner(log), 0, ""; epochs < 2; {
		require.True(t, lines.Scan(), "the process ended with %q", last)
		if last = lines.Text(); strings.HasPrefix(last, "epoch ") {
			epochs++
		}
		_, _ = fmt.Sscanf(last, "resuming from step %d", &resumed) // most lines are others
	}
	return process, resumed
}

// requireUndisturbed completes the run in a folder, and requires the model and the log of one that was never stopped.
func requireUndisturbed(t *testing.T, flags, folder string) {
	t.Helper()
	clitest.Command(small).Run(t, flags+" -out undisturbed")
	clitest.Command(small).Run(t, flags+" -out "+folder)
	require.Positive(t, clitest.Results(t, folder)["resumed_from_step"])
	require.True(t, string(clitest.Read(t, "undisturbed/model.safetensors")) == string(clitest.Read(t, folder, "model.safetensors")), "the models differ") //nolint:testifylint // the bytes are no use in a message
	seconds := regexp.MustCompile(`,[^,]*(,[^,]*\n)`)
	require.Equal(t, seconds.ReplaceAllString(string(clitest.Read(t, "undisturbed/log.csv")), "$1"), seconds.ReplaceAllString(string(clitest.Read(t, folder, "log.csv")), "$1"))
}

// The models are killed 50 times in all. They save after every step, so that many kills land in a save.
func TestFiftyKills(t *testing.T) {
	for model, kills := range map[string]int{"gated": 12, "gridded": 20, "apcn": 18} {
		t.Run(model, func(t *testing.T) {
			t.Chdir(t.TempDir())
			flags, random, before := "-tensorboard -model "+model, rand.New(rand.NewPCG(1, 2)), -1
			for kill := range kills {
				process, resumed := start(t, 1+kill%4, flags+" -checkpoint 1ns -out killed")
				require.Greater(t, resumed, before, "each process goes on from a later checkpoint")
				before = resumed
				time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
				require.NoError(t, process.Process.Kill())
				require.Error(t, process.Wait())
			}
			require.NoError(t, os.WriteFile("killed/model.safetensors.partial-"+strings.Repeat("A", 26), nil, 0o600))
			requireUndisturbed(t, flags, "killed")
			partial, err := filepath.Glob("killed/*.partial-*")
			require.NoError(t, err)
			assert.Empty(t, partial)

			t.Run("TensorBoard", func(t *testing.T) {
				losses := boardtest.Read(t, "killed/tensorboard").Scalars["train/loss"]
				assert.Len(t, losses, 80)
				assert.Equal(t, boardtest.Read(t, "undisturbed/tensorboard").Scalars["train/loss"], losses)
			})
		})
	}
}

func TestCtrlCSavesFirst(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot interrupt another on Windows")
	}
	t.Chdir(t.TempDir())
	process, _ := start(t, 2, "-epochs 8 -out stopped")
	clitest.Command(small).Refuses(t, map[string]string{"-epochs 8 -out stopped": "another run is using stopped"})
	require.NoError(t, process.Process.Signal(os.Interrupt))
	require.EqualError(t, process.Wait(), "exit status 130")
	requireUndisturbed(t, "-epochs 8", "stopped")
}

func TestTensorBoardShowsTheReportOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	for range 2 {
		clitest.Command(small).Run(t, "-epochs 1 -tensorboard -out run")
	}
	assert.DirExists(t, "run/tensorboard/report")
	curve, _, err := image.DecodeConfig(strings.NewReader(string(clitest.Read(t, "run/curve.png"))))
	require.NoError(t, err)
	report := boardtest.Read(t, "run/tensorboard/report")
	assert.Equal(t, map[string][][3]int{"report/digit": {{0, 28, 28}}, "report/curve": {{0, curve.Width, curve.Height}}}, report.Pictures)
	assert.Equal(t, [][2]float64{{0, 2}}, report.Scalars["results/resumed_from_step"])
}

func TestFreezeReachesTheModel(t *testing.T) {
	t.Chdir(t.TempDir())
	clitest.Command(small).Refuses(t, map[string]string{"-freeze 0,7 -out run": `"7" matches no scope`, "-freeze 1,0 -out run": "nothing to train"})
	clitest.Command(small).Run(t, "-freeze 0 -epochs 1 -out run")
}
