package nn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/internal/graphtest"
)

func TestCrossEntropyOfMaskedLogits(t *testing.T) {
	s, masked := graphtest.Scope(), float32(math.Inf(-1))
	logits := s.Constant([]int{2, 3}, 1, masked, 1, masked, masked, 7)
	loss := s.CrossEntropy(logits, s.Constant([]int{2}, 0, 2))
	require.InDeltaSlice(t, []float64{math.Ln2, 0}, graphtest.Run(t, s, loss)[0], 1e-6)
	require.InDeltaSlice(t, []float64{-0.5, 0, 0.5, 0, 0, 0}, graphtest.Gradients(t, s, loss, logits)[0], 1e-6)

	impossible := graphtest.Run(t, s, s.CrossEntropy(logits, s.Constant([]int{2}, 1, 0)))[0]
	require.Equal(t, []float32{-masked, -masked}, impossible, "a label that is masked")
}
