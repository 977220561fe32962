package bayes_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/nn"
)

const draws = 40000

// filled returns a node (draws, 1) for each value.
func filled(s *nn.Scope, values ...float64) (x nodes) {
	for _, v := range values {
		x = append(x, s.Constant([]int{draws, 1}, float32(v)))
	}
	return x
}

// requireCDF is the Kolmogorov–Smirnov test at a level of 0.001.
func requireCDF(t *testing.T, sample []float32, cdf func(float64) float64) {
	t.Helper()
	var distance float64
	for i, x := range slices.Sorted(slices.Values(sample)) {
		distance = max(distance, math.Abs(cdf(float64(x))-(float64(i)+0.5)/draws))
	}
	require.Less(t, distance, 1.95/math.Sqrt(draws))
}

func requireMoments(t *testing.T, sample []float32, mean, variance float64) {
	t.Helper()
	m, v := graphtest.Moments(sample)
	require.InDelta(t, mean, m, 4*math.Sqrt(variance/draws), "the mean")
	require.InEpsilon(t, variance, v, 0.05, "the variance")
}

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

func TestGaussianSamples(t *testing.T) {
	s := graphtest.Scope()
	sample := graphtest.Run(t, s, gaussian(filled(s, -2, math.Log(3))).Sample(s))[0]
	requireMoments(t, sample, -2, 9)
	requireCDF(t, sample, distuv.Normal{Mu: -2, Sigma: 3}.CDF)
}

func TestKumaraswamySamples(t *testing.T) {
	for _, p := range [][2]float64{{1, 1}, {0.5, 0.5}, {2, 5}, {150, 1}, {1, 300}} {
		t.Run(fmt.Sprint(p), func(t *testing.T) {
			s, a, b := graphtest.Scope(), p[0], p[1]
			sample := graphtest.Run(t, s, kumaraswamy(filled(s, math.Log(a), math.Log(b))).Sample(s))[0]
			moment := func(n float64) float64 { return b * mathext.Beta(1+n/a, b) }
			requireMoments(t, sample, moment(1), moment(2)-moment(1)*moment(1))
			requireCDF(t, sample, func(x float64) float64 { return 1 - math.Pow(1-math.Pow(x, a), b) })
		})
	}
}

// Sticks of Beta(α, 1), which is Kumaraswamy(α, 1), make −ln πₖ a Gamma(k, α) variable, and have no KL.
func TestSticksAtTheirPrior(t *testing.T) {
	s := graphtest.Scope()
	prior := sticks(nodes{s.Constant([]int{draws, 4}, math.Ln2), s.Constant([]int{draws, 4})})
	pi := s.Sigmoid(prior.Sample(s))
	for k := 1; k <= 4; k++ {
		sample, n := graphtest.Run(t, s, s.Slice(pi, 1, k-1, k))[0], float64(k)
		requireMoments(t, sample, math.Pow(2.0/3, n), math.Pow(0.5, n)-math.Pow(4.0/9, n))
		requireCDF(t, sample, func(x float64) float64 { return distuv.Gamma{Alpha: n, Beta: 2}.Survival(-math.Log(x)) })
	}
	require.InDelta(t, 0, graphtest.Run(t, s, prior.KL(s))[0][0], 1e-6)
}

func TestRelaxedSamplesOfTwo(t *testing.T) {
	for _, temperature := range []float64{0.7, 2} {
		s := graphtest.Scope()
		x := filled(s, -0.8, 0)
		first := s.Slice(choice(s, s.Concat(1, x...), temperature).Sample(s), 1, 0, 1)
		for _, sample := range graphtest.Run(t, s, concrete(s, x[0], temperature).Sample(s), first) {
			requireCDF(t, sample, func(x float64) float64 { return 1 / (1 + math.Exp(-0.8-temperature*logit(x))) })
		}
	}
}

func TestColdSamplesAreDiscrete(t *testing.T) {
	s, chances := graphtest.Scope(), []float64{0.1, 0.2, 0.7}
	sample := choice(s, s.Concat(1, filled(s, math.Log(0.1), math.Log(0.2), math.Log(0.7))...), 0.01).Sample(s)
	for i, p := range chances {
		for _, x := range graphtest.Run(t, s, s.Slice(sample, 1, i, i+1), concrete(s, filled(s, logit(p))[0], 0.01).Sample(s)) {
			requireMoments(t, x, p, p*(1-p))
		}
	}
	for _, sum := range graphtest.Run(t, s, s.Sum(sample, 1))[0] {
		require.InDelta(t, 1, sum, 1e-5)
	}
}
