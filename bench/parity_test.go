package bench

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/internal/tensorfile"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// Bounds on the largest error in a tensor, over its largest element. The reference is in float64.
// An APCN's gradients round more: its rewards are small differences of large losses.
const (
	resultTolerance     = 5e-6
	classifierTolerance = 2e-5
	apcnTolerance       = 2e-4
)

// TestParity shows that both sides time the same arithmetic: from the same weights, images and noise,
// peers/models.py gets the same result, and the same gradient for every parameter.
func TestParity(t *testing.T) {
	python := torch(t)
	names := []string{"apcn2-mnist:batch=7,side=37,low=19,macro=2", "lenet5:batch=7,side=31,channels=3,widths=6x22x34"}
	for _, w := range Workloads() {
		if w.preset == nil { // see TestParityOfBest
			names = append(names, fmt.Sprintf("%s:batch=%d", w.Name, min(w.Batch, 12)))
		}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			w, err := Lookup(name)
			require.NoError(t, err)
			r, err := w.Start()
			require.NoError(t, err)
			perturb(r.Store)
			// A rectifier or a pooling window within rounding of a tie can fall either way, and the gradients
			// then jump. So they get three draws of the noise; a real difference shows in all of them.
			var off []string
			for step := 1; step <= 3; step++ {
				if off = differences(t, python, w, r, step); len(off) == 0 {
					break
				}
			}
			assert.Empty(t, off)
		})
	}
}

// torch returns a Python that has PyTorch, or skips the test.
func torch(t *testing.T) string {
	t.Helper()
	python := os.Getenv("APCN_TORCH")
	if python == "" {
		t.Skip("APCN_TORCH does not name a Python that has PyTorch; see README.md")
	}
	return python
}

// differences runs one step on both sides, requires the same result, and lists the gradients that differ.
func differences(t *testing.T, python string, w Workload, r *Run, step int) (off []string) {
	t.Helper()
	r.Scope.SetStep(step)
	require.NoError(t, r.Machine.RunAll())
	got := outputs(t, r)
	want := replay(t, python, w.Name, inputs(t, r))
	require.Len(t, want, len(got))
	tolerance, worst := classifierTolerance, 0.0
	if w.hidden == nil {
		tolerance = apcnTolerance
	}
	for _, tensor := range want {
		require.Len(t, got[tensor.Name], len(tensor.Data), tensor.Name)
		miss := relativeError(got[tensor.Name], tensor.Data)
		if worst = max(worst, miss); tensor.Name == "result" {
			require.Less(t, miss, resultTolerance, "the result")
		} else if !(miss < tolerance) {
			off = append(off, fmt.Sprintf("%s by %.2g", tensor.Name, miss))
		}
	}
	t.Logf("step %d: %d of %d tensors differ, and the largest error is %.2g", step, len(off), len(want), worst)
	return off
}

// perturb moves every parameter, so that no zero bias, equal gate or tiny deviation hides a difference.
func perturb(store *nn.Store) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, p := range store.Params() {
		deviation := 0.02
		switch p.Name[strings.LastIndex(p.Name, "/")+1:] {
		case "w", "mean", "read0", "read1":
			deviation = 0.1 / math.Sqrt(float64(p.Shape[0]))
		case "gate", "log_sigma", "baseline":
			deviation = 1
		case "log_a", "log_b":
			deviation = 0.3
		}
		for i := range p.Data {
			p.Data[i] += float32(deviation * rng.NormFloat64())
		}
	}
}

// outputs copies the result of the last run, and the gradients under their parameters' names.
func outputs(t *testing.T, r *Run) map[string][]float32 {
	t.Helper()
	got := map[string][]float32{"result": slices.Clone(nn.Floats(r.Result))}
	if len(r.Weights) == 0 {
		return got
	}
	for _, n := range r.Scope.Nodes() {
		grad, err := n.Grad()
		require.NoError(t, err, n.Name())
		data, err := op.Floats(grad, nn.Any)
		require.NoError(t, err, n.Name())
		got[n.Name()] = slices.Clone(data)
	}
	return got
}

// inputs returns all that a run depends on. The timed machine keeps no noise, so a second one draws it again.
func inputs(t *testing.T, r *Run) (tensors []tensorfile.Tensor) {
	t.Helper()
	add := func(name string, n *gorgonia.Node) {
		tensors = append(tensors, tensorfile.Tensor{Name: name, Shape: n.Shape(), Data: nn.Floats(n)})
	}
	for _, n := range append(r.Scope.Nodes(), r.Images.Node, r.Labels.Node) {
		add(n.Name(), n)
	}
	kind := func(n *gorgonia.Node) string {
		name, _, _ := strings.Cut(fmt.Sprint(n.Op()), "[")
		return name
	}
	noise := slices.DeleteFunc(slices.Clone(r.Scope.Graph().AllNodes()), func(n *gorgonia.Node) bool {
		return !slices.Contains([]string{"Normal", "Uniform", "Logistic"}, kind(n))
	})
	slices.SortFunc(noise, func(a, b *gorgonia.Node) int { return cmp.Compare(a.ID(), b.ID()) })
	m, err := vm.New(r.Scope.Graph(), vm.Keep(noise...))
	require.NoError(t, err)
	require.NoError(t, m.RunAll())
	serials := map[string]int{}
	for _, n := range noise {
		add(fmt.Sprintf("noise/%s/%d", kind(n), serials[kind(n)]), n)
		serials[kind(n)]++
	}
	return tensors
}

// replay returns what models.py makes of the inputs.
func replay(t *testing.T, python, workload string, inputs []tensorfile.Tensor) []tensorfile.Tensor {
	t.Helper()
	dir := t.TempDir()
	in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
	require.NoError(t, tensorfile.Save(in, inputs, nil))
	cmd := exec.CommandContext(t.Context(), python, "-B", "testdata/parity.py", workload, in, out)
	cmd.Env = append(os.Environ(), "PYTHONPATH=peers", "OMP_NUM_THREADS=1")
	log, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", log)
	return read(t, out)
}

func read(t *testing.T, path string) []tensorfile.Tensor {
	t.Helper()
	file, err := tensorfile.Open(path)
	require.NoError(t, err)
	tensors, err := file.Tensors()
	require.NoError(t, err)
	return tensors
}

// relativeError is NaN or infinite if want is all zeros, so such a tensor cannot pass.
func relativeError(got, want []float32) float64 {
	var worst, largest float64
	for i, x := range want {
		worst, largest = max(worst, math.Abs(float64(got[i]-x))), max(largest, math.Abs(float64(x)))
	}
	return worst / largest
}
