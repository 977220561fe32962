package bayes_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/bayes"
	"github.com/x/apcn/internal/fixtures"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
)

type (
	node  = gorgonia.Node
	nodes = gorgonia.Nodes
)

func gaussian(x nodes) bayes.Gaussian       { return bayes.Gaussian{Mean: x[0], LogSigma: x[1]} }
func kumaraswamy(x nodes) bayes.Kumaraswamy { return bayes.Kumaraswamy{LogA: x[0], LogB: x[1]} }
func sticks(x nodes) bayes.StickBreaking {
	return bayes.StickBreaking{Alpha: 2, Sticks: kumaraswamy(x)}
}

func concrete(s *nn.Scope, logits *node, temperature float64) bayes.Concrete {
	return bayes.Concrete{Logits: logits, Temperature: s.Scalar(temperature)}
}

func choice(s *nn.Scope, logits *node, temperature float64) bayes.GumbelSoftmax {
	return bayes.GumbelSoftmax{Logits: logits, Temperature: s.Scalar(temperature), Axis: -1}
}

func TestMatchesTorchDistributions(t *testing.T) {
	type args = fixtures.Args
	for fixture, build := range map[string]func(*nn.Scope, args) *node{
		"gaussian_log_prob":    func(s *nn.Scope, a args) *node { return gaussian(a.X).LogProb(s, a.X[2]) },
		"gaussian_kl":          func(s *nn.Scope, a args) *node { return gaussian(a.X).KL(s, a.Settings[0]) },
		"kumaraswamy_log_prob": func(s *nn.Scope, a args) *node { return kumaraswamy(a.X).LogProb(s, a.X[2]) },
		"kumaraswamy_kl":       func(s *nn.Scope, a args) *node { return kumaraswamy(a.X).KL(s, a.Settings[0]) },
		"sticks":               func(s *nn.Scope, a args) *node { return sticks(a.X).From(s, a.X[2]) },
		"concrete_log_prob":    func(s *nn.Scope, a args) *node { return concrete(s, a.X[0], a.Settings[0]).LogProb(s, a.X[1]) },
		"bernoulli_kl":         func(s *nn.Scope, a args) *node { return bayes.Concrete{Logits: a.X[0]}.KL(s, a.X[1]) },
		"categorical_kl":       func(s *nn.Scope, a args) *node { return choice(s, a.X[0], 1).KL(s) },
		"gumbel_softmax_log_prob": func(s *nn.Scope, a args) *node {
			return choice(s, a.X[0], a.Settings[0]).LogProb(s, s.Softmax(a.X[1], -1))
		},
	} {
		fixtures.Check(t, fixture, 1e-4, build)
	}
}

func TestOps(t *testing.T) {
	x, row, unit := optest.In(3, 19), optest.In(1, 19), optest.In(3, 19).Between(0.1, 0.9)
	check := func(name string, build func(s *nn.Scope, x nodes) *node, inputs ...optest.Input) {
		optest.Run(t, optest.Case{Name: name, Inputs: inputs, Build: build})
	}
	check("Gaussian.Sample", func(s *nn.Scope, x nodes) *node { return gaussian(x).Sample(s) }, x, row)
	check("Gaussian.LogProb", func(s *nn.Scope, x nodes) *node { return gaussian(x).LogProb(s, x[2]) }, row, row, x)
	check("Gaussian.KL", func(s *nn.Scope, x nodes) *node { return gaussian(x).KL(s, 0.5) }, x, x)
	check("Kumaraswamy.Sample", func(s *nn.Scope, x nodes) *node { return kumaraswamy(x).Sample(s) }, x, x)
	check("Kumaraswamy.LogProb", func(s *nn.Scope, x nodes) *node { return kumaraswamy(x).LogProb(s, x[2]) }, x, row, unit)
	check("StickBreaking.Sample", func(s *nn.Scope, x nodes) *node { return sticks(x).Sample(s) }, x.Between(1, 3), x)
	check("StickBreaking.KL", func(s *nn.Scope, x nodes) *node { return sticks(x).KL(s) }, x, x.Between(-3, 3))
	check("Concrete.Sample", func(s *nn.Scope, x nodes) *node { return concrete(s, x[0], 0.6).Sample(s) }, x)
	check("Concrete.LogProb", func(s *nn.Scope, x nodes) *node { return concrete(s, x[0], 0.6).LogProb(s, x[1]) }, x, unit)
	check("Concrete.KL", func(s *nn.Scope, x nodes) *node { return concrete(s, x[0], 0.6).KL(s, x[1]) }, x.Between(-4, 4), row)
	check("GumbelSoftmax.Sample", func(s *nn.Scope, x nodes) *node { return choice(s, x[0], 0.6).Sample(s) }, x)
	check("GumbelSoftmax.LogProb", func(s *nn.Scope, x nodes) *node { return choice(s, x[0], 0.6).LogProb(s, x[1]) }, x, unit)
	check("GumbelSoftmax.KL", func(s *nn.Scope, x nodes) *node {
		return bayes.GumbelSoftmax{Logits: x[0], Axis: 1}.KL(s)
	}, optest.In(2, 3, 19).Between(-3, 3))
}

func TestValuesAndGradientsAreFiniteAtTheExtremes(t *testing.T) {
	logits, logs := []float32{-80, 0, 80}, []float32{-float32(math.Log(1e3)), 0, float32(math.Log(1e3))}
	// The ends of the scope's own draws, and of the normal numbers.
	uniform := []float32{0x1p-126, 0x1p-24, 0.5, 1 - 0x1p-24}
	logistic, gumbel := []float32{-17, 0, 17}, []float32{-3, 17}
	thousand := func(s *nn.Scope, x nodes) (wide nodes) {
		for _, n := range x {
			wide = append(wide, s.Broadcast(n, n.Shape()[0], 1000))
		}
		return wide
	}
	for name, c := range map[string]struct {
		values [][]float32 // every combination of these
		build  func(s *nn.Scope, x nodes) *node
	}{
		"Concrete.From":    {[][]float32{logits, logistic}, func(s *nn.Scope, x nodes) *node { return concrete(s, x[0], 0.01).From(s, x[1]) }},
		"Concrete.LogProb": {[][]float32{logits, uniform[1:]}, func(s *nn.Scope, x nodes) *node { return concrete(s, x[0], 0.01).LogProb(s, x[1]) }},
		"Concrete.KL":      {[][]float32{logits, logits}, func(s *nn.Scope, x nodes) *node { return concrete(s, x[0], 0.01).KL(s, x[1]) }},
		"GumbelSoftmax": {[][]float32{logits, logits, gumbel, gumbel}, func(s *nn.Scope, x nodes) *node {
			q := choice(s, s.Concat(1, x[:2]...), 0.01)
			inside := s.Constant([]int{1, 2}, 0x1p-24, 1-0x1p-24)
			return s.Concat(1, s.Square(q.From(s, s.Concat(1, x[2:]...))), s.Stack(q.KL(s), q.LogProb(s, inside)))
		}},
		"Gaussian": {[][]float32{logits, {-30, 0, 30}}, func(s *nn.Scope, x nodes) *node {
			return s.Concat(1, gaussian(x).Sample(s), gaussian(x).KL(s, 1))
		}},
		"Kumaraswamy.LogFrom": {[][]float32{logs, logs, uniform}, func(s *nn.Scope, x nodes) *node { return kumaraswamy(x).LogFrom(s, s.Stop(x[2])) }},
		"Kumaraswamy.LogProb": {[][]float32{logs, logs, uniform[1:]}, func(s *nn.Scope, x nodes) *node { return kumaraswamy(x).LogProb(s, x[2]) }},
		"Kumaraswamy.KL":      {[][]float32{logs, logs}, func(s *nn.Scope, x nodes) *node { return kumaraswamy(x).KL(s, 1) }},
		"1000 sticks": {[][]float32{logs, logs, uniform, logits}, func(s *nn.Scope, x nodes) *node {
			x = thousand(s, x)
			return concrete(s, x[3], 0.01).KL(s, sticks(x).From(s, s.Stop(x[2])))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var counts []int
			for _, v := range c.values {
				counts = append(counts, len(v))
			}
			s, x := graphtest.Scope(), nodes{}
			for i, values := range c.values {
				var column []float32
				for at := range optest.Indices(counts) {
					column = append(column, values[at[i]])
				}
				x = append(x, s.Constant([]int{len(column), 1}, column...))
			}
			y := c.build(s, x)
			graphtest.Finite(t, "output", graphtest.Run(t, s, y)...)
			graphtest.Finite(t, "the gradient by input", graphtest.Gradients(t, s, y, x...)...)
		})
	}
}

func TestTemperatureMustBePositive(t *testing.T) {
	for _, temperature := range []float64{0, -1, math.NaN()} {
		for _, build := range []func(s *nn.Scope, x *node) *node{
			func(s *nn.Scope, x *node) *node { return concrete(s, x, temperature).Sample(s) },
			func(s *nn.Scope, x *node) *node { return concrete(s, x, temperature).LogProb(s, x) },
			func(s *nn.Scope, x *node) *node { return choice(s, x, temperature).Sample(s) },
			func(s *nn.Scope, x *node) *node { return choice(s, x, temperature).LogProb(s, x) },
		} {
			s := graphtest.Scope()
			require.ErrorContains(t, graphtest.Try(s, build(s, s.Constant([]int{3, 2}, 0.5))), "the temperature is")
		}
	}
}

func TestELBO(t *testing.T) {
	const likelihood, global, local = 2, 0.5 * 60 / 100, 0.25 * 16 / 2
	for weight, want := range map[float64]float64{0: likelihood, 0.5: likelihood + (global+local)/2, 1: likelihood + global + local} {
		s, elbo := graphtest.Scope(), &bayes.ELBO{Examples: 100}
		if weight != 1 {
			elbo.Weight = s.Scalar(weight)
		}
		nll := s.Constant([]int{2}, 1, 3)
		bare := elbo.Loss(s, nll)
		elbo.Global(s, s.Constant([]int{3}, 10, 20, 30), 0.5)
		elbo.Local(s, s.Constant([]int{2, 2}, 1, 3, 5, 7), 0.25)
		elbo.Global(s, s.Scalar(math.Inf(1)), 0)
		values := graphtest.Run(t, s, bare, elbo.Loss(s, nll))
		require.InDelta(t, likelihood, values[0][0], 1e-6)
		require.InDelta(t, want, values[1][0], 1e-6)
	}
}

func TestMistakes(t *testing.T) {
	type zeros = func(...int) *node
	graphtest.Mistakes{
		"Gaussian: Mean is nil":                  func(s *nn.Scope, _ zeros) { bayes.Gaussian{}.Sample(s) },
		"logSigma has shape (3, 2), want (2, 3)": func(s *nn.Scope, in zeros) { gaussian(nodes{in(2, 3), in(3, 2)}).Sample(s) },
		"Gaussian.KL: sigma is 0":                func(s *nn.Scope, in zeros) { gaussian(nodes{in(2), in(2)}).KL(s, 0) },
		"Kumaraswamy: LogA is nil":               func(s *nn.Scope, _ zeros) { bayes.Kumaraswamy{}.Sample(s) },
		"alpha is 0":                             func(s *nn.Scope, _ zeros) { bayes.StickBreaking{}.KL(s) },
		"Sticks.LogA is nil":                     func(s *nn.Scope, _ zeros) { bayes.StickBreaking{}.Sample(s) },
		"Concrete: Logits is nil":                func(s *nn.Scope, _ zeros) { bayes.Concrete{}.Sample(s) },
		"the temperature is nil":                 func(s *nn.Scope, in zeros) { bayes.Concrete{Logits: in(2)}.Sample(s) },
		"the temperature has shape (2), want ()": func(s *nn.Scope, in zeros) { bayes.Concrete{Logits: in(2), Temperature: in(2)}.Sample(s) },
		"GumbelSoftmax: Logits is nil":           func(s *nn.Scope, in zeros) { bayes.GumbelSoftmax{}.LogProb(s, in(2)) },
		"axis 2":                                 func(s *nn.Scope, in zeros) { bayes.GumbelSoftmax{Logits: in(2, 3), Axis: 2}.KL(s) },
		"Examples is 0":                          func(s *nn.Scope, in zeros) { new(bayes.ELBO).Global(s, in(2), 1) },
		"ELBO.Local: kl is nil":                  func(s *nn.Scope, _ zeros) { new(bayes.ELBO).Local(s, nil, 1) },
		"negLogLikelihood has shape (2, 3)":      func(s *nn.Scope, in zeros) { new(bayes.ELBO).Loss(s, in(2, 3)) },
	}.Check(t)
}
