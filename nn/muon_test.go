package nn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// stepOnce takes one step on weights of 1 called "a" and "b", whose gradients are both the given matrix, and returns them.
func stepOnce(t *testing.T, adam *nn.Adam, rows, cols int, gradient []float32) (a, b []float64) {
	s := nn.NewStore(1).Bind(nil)
	wa, wb := s.Param("a", nn.Values(1), rows, cols), s.Param("b", nn.Values(1), rows, cols)
	weights, err := s.Grad(s.Sum(s.Mul(s.Add(wa, wb), s.Constant([]int{rows, cols}, gradient...))))
	require.NoError(t, err)
	m, err := vm.New(s.Graph())
	require.NoError(t, err)
	require.NoError(t, m.RunAll())
	require.NoError(t, adam.Step(weights))
	return optest.Wide(nn.Floats(wa)), optest.Wide(nn.Floats(wb))
}

func isA(name string) bool { return name == "a" }

func TestMuonStepsAlongThePolarFactorOfTheGradient(t *testing.T) {
	for _, size := range [][2]int{{900, 21}, {7, 40}, {400, 70}} {
		rows, cols := size[0], size[1]
		gradient := make([]float32, rows*cols)
		nn.Normal(0, 1)(gradient, 1)
		for i := range gradient {
			gradient[i] *= float32(1 + i%cols%21) // far from orthogonal
		}
		a, b := stepOnce(t, &nn.Adam{Rate: 0.1, Muon: isA}, rows, cols, gradient)
		step := mat.NewDense(rows, cols, a)
		step.Apply(func(_, _ int, w float64) float64 { return (1 - w) / (0.1 * 0.3 * math.Sqrt(float64(max(rows, cols)))) }, step)

		var svd mat.SVD
		var u, v, inBasis mat.Dense
		require.True(t, svd.Factorize(mat.NewDense(rows, cols, optest.Wide(gradient)), mat.SVDThin))
		svd.UTo(&u)
		svd.VTo(&v)
		inBasis.Product(u.T(), step, &v)
		for i := range min(rows, cols) {
			for j := range min(rows, cols) {
				if i == j {
					assert.InDelta(t, 1, inBasis.At(i, j), 0.35, "singular value %d", i)
				} else {
					assert.InDelta(t, 0, inBasis.At(i, j), 1e-3)
				}
			}
		}
		assert.InDelta(t, 0.1, math.Abs(b[0]-1), 1e-4, "the other weight takes Adam's step")
	}
}

func TestOnlyTheChosenMatricesDecay(t *testing.T) {
	for _, muon := range []func(string) bool{nil, isA} {
		a, b := stepOnce(t, &nn.Adam{Rate: 0.1, Decay: 2, Decays: isA, Muon: muon}, 2, 2, []float32{0})
		assert.InDeltaSlice(t, []float64{0.8, 0.8, 0.8, 0.8}, a, 1e-6)
		assert.Equal(t, []float64{1, 1, 1, 1}, b)
	}
}
