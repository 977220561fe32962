package optest

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// steps are tried in turn: a long one may cross a kink, and a short one drowns in rounding.
var steps = []float32{1.0 / 128, 1.0 / 16, 1.0 / 1024, 1.0 / 4096, 1.0 / 16384, 1.0 / 65536}

// differences checks the gradient by x at its first and last elements and some others, and
// along a random direction that moves them all.
func (g *graph) differences(t *testing.T, m *vm.Machine, x *gorgonia.Node, grad []float32) {
	t.Helper()
	const probes, floor = 12, 1e-5
	require.Len(t, grad, len(nn.Floats(x)), "the gradient by %s", x.Name())
	typical, direction := rms(grad)+floor, make([]float32, len(grad))
	check := func(want, tolerance float64, where string) {
		t.Helper()
		var slopes []float64
		for _, step := range steps {
			slope := (g.moved(t, m, x, direction, step) - g.moved(t, m, x, direction, -step)) / float64(2*step)
			if math.Abs(slope-want) <= tolerance {
				return
			}
			slopes = append(slopes, slope)
		}
		t.Fatalf("the gradient by %s is %v %s, but finite differences give %.5g", x.Name(), want, where, slopes)
	}
	indices := slices.Concat(g.random.Perm(len(grad))[:min(probes, len(grad))], []int{0, len(grad) - 1})
	slices.Sort(indices)
	for _, i := range slices.Compact(indices) {
		direction[i] = 1
		check(float64(grad[i]), 0.01*(math.Abs(float64(grad[i]))+typical), fmt.Sprint("at element ", i))
		direction[i] = 0
	}
	for i := range direction {
		direction[i] = float32(2*g.random.IntN(2) - 1)
	}
	check(dot(grad, direction), 0.05*typical*math.Sqrt(float64(len(grad))), "along a random direction")
}

// moved returns the weighted output with x moved by step·direction.
func (g *graph) moved(t *testing.T, m *vm.Machine, x *gorgonia.Node, direction []float32, step float32) float64 {
	t.Helper()
	data := nn.Floats(x)
	defer copy(data, slices.Clone(data))
	for i, d := range direction {
		data[i] += step * d
	}
	require.NoError(t, m.RunAll())
	return dot(nn.Floats(g.output), g.weighting)
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}
