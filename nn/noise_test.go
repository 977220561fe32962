package nn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

var distributions = []struct {
	name string
	draw func(*nn.Scope, ...int) node
	cdf  func(float64) float64
}{
	{"Uniform", (*nn.Scope).Uniform, func(x float64) float64 { return x }},
	{"Normal", (*nn.Scope).Normal, func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }},
	{"Logistic", (*nn.Scope).Logistic, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
	{"Gumbel", (*nn.Scope).Gumbel, func(x float64) float64 { return math.Exp(-math.Exp(-x)) }},
}

// eval runs the scope's graph, and returns a copy of n's elements.
func eval(t *testing.T, s *nn.Scope, n node) []float32 {
	t.Helper()
	m, err := vm.New(s.Graph())
	require.NoError(t, err)
	require.NoError(t, m.RunAll())
	return slices.Clone(nn.Floats(n))
}

func TestNoiseHasItsDistribution(t *testing.T) {
	const n = 20000
	for _, d := range distributions {
		s := nn.NewStore(1).Bind(nil)
		x := eval(t, s, d.draw(s, n/100, 100))
		slices.Sort(x)
		var gap float64
		for i, v := range x {
			gap = max(gap, math.Abs(d.cdf(float64(v))-float64(i)/n))
		}
		assert.Less(t, gap, 1.95/math.Sqrt(n), "%s: the Kolmogorov–Smirnov statistic, at a level of 0.001", d.name)
	}
}

func TestNoiseDependsOnSeedStepScopeAndTurn(t *testing.T) {
	type stream struct {
		seed       uint64
		scope      string
		step, turn int
	}
	draw := func(at stream, clutter bool) []float32 {
		s := nn.NewStore(at.seed).Bind(nil)
		if clutter {
			s.Sub("elsewhere").Normal(8, 8)
			s.Param("w", nn.Normal(0, 1), 3)
		}
		for range at.turn {
			s.Sub(at.scope).Normal(8, 8)
		}
		s.SetStep(at.step)
		return eval(t, s, s.Sub(at.scope).Normal(8, 8))
	}
	seen := map[float32]bool{}
	streams := []stream{{1, "a", 0, 0}, {2, "a", 0, 0}, {1, "b", 0, 0}, {1, "a", 0, 1}, {1, "a", 1, 0}, {1, "a", -1, 0}, {1, "a", 1 << 24, 0}, {1, "a", 1<<24 + 1, 0}}
	for _, at := range streams {
		x := draw(at, false)
		assert.Equal(t, x, draw(at, true), "%+v", at)
		for _, v := range x {
			seen[v] = true
		}
	}
	assert.Len(t, seen, 64*len(streams), "the streams share draws")
}

func TestSetStepReturnsToTheSameNoise(t *testing.T) {
	s := nn.NewStore(1).Bind(nil)
	x := s.Uniform(5)
	m, err := vm.New(s.Graph())
	require.NoError(t, err)
	at := func(step int) []float32 {
		s.SetStep(step)
		require.NoError(t, m.RunAll())
		return slices.Clone(nn.Floats(x))
	}
	first := at(7)
	assert.NotEqual(t, first, at(8))
	assert.Equal(t, first, at(7))
}
