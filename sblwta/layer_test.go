package sblwta_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/bayes"
	"github.com/x/apcn/internal/graphtest"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
)

type (
	node  = gorgonia.Node
	nodes = gorgonia.Nodes
)

// sampling returns a pass whose loss is the strict ELBO for one example.
func sampling(s *nn.Scope, temperature float64) *sblwta.Pass {
	return &sblwta.Pass{Temperature: s.Scalar(temperature), ELBO: &bayes.ELBO{Examples: 1}, Prior: sblwta.Prior{Weights: 1, Gates: 1, Winners: 1}}
}

// divergence returns the sum of the KL terms that a pass has collected.
func divergence(s *nn.Scope, pass *sblwta.Pass) *node { return pass.ELBO.Loss(s, s.Constant([]int{1})) }

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func TestTheLargestUnitWins(t *testing.T) {
	for _, pass := range []*sblwta.Pass{{}, nil} {
		s := graphtest.Scope()
		h := s.Constant([]int{1, 6}, 1, -5, 2, 3, -4, 2)
		require.InDeltaSlice(t, []float32{
			1, -5, 2, 3, -4, 2,
			0, 0, 2, 3, -4, 0, // the first unit wins a tie
			0, 0, 2, 3, 0, 0,
		}, slices.Concat(graphtest.Run(t, s, pass.Compete(s, h, 1), pass.Compete(s, h, 2), pass.Compete(s, h, 3))...), 0)
	}
}

func TestWinnersAreDrawnByTheirSoftmax(t *testing.T) {
	const draws = 20000
	for _, h := range [][]float32{{-0.5, 1}, {-0.5, 1, 0.25}} {
		s := graphtest.Scope()
		pass, units := sampling(s, 0.05), len(h)
		y := pass.Compete(s, s.Constant([]int{draws, units}, h...), units)
		values, kl := graphtest.Run(t, s, s.Mean(y, 0), divergence(s, pass)), 0.0
		for u, p := range optest.Softmax(optest.Wide(h), []int{units}, 0) {
			require.InDelta(t, p, values[0][u]/h[u], 0.012)
			kl += p * math.Log(p*float64(units))
		}
		require.InEpsilon(t, kl, values[1][0], 1e-3)
	}
}

func TestContrastMeansTheSameForAnyNumberOfUnits(t *testing.T) {
	const draws, contrast = 20000, 4
	// A third unit that never wins takes the same contest through the general path.
	var shares []float32
	for _, h := range [][]float32{{0.5, 0.25}, {0.5, 0.25, -20}} {
		s := graphtest.Scope()
		pass, units := sampling(s, 0.7), len(h)
		pass.Contrast = contrast
		y := pass.Compete(s, s.Constant([]int{draws, units}, h...), units)
		values, p := graphtest.Run(t, s, s.Mean(y, 0), divergence(s, pass)), sigmoid(contrast*0.25)
		require.InEpsilon(t, p*math.Log(p)+(1-p)*math.Log(1-p)+math.Log(float64(units)), values[1][0], 1e-3)
		shares = append(shares, values[0][0]/h[0])
	}
	require.InDelta(t, shares[0], shares[1], 0.012)
	require.Greater(t, shares[0], float32(0.65), "a contrast of 1 gives about 0.55")
}

func TestTwoUnitsAgreeWithTheGumbelSoftmax(t *testing.T) {
	const batch, places, blocks = 3, 2, 19
	var results [2][][]float32
	for fast := range results {
		s := graphtest.Scope()
		h := graphtest.Noise(s, "h", -3, 3, batch, places, 2*blocks).Node
		noise, pairs := s.Gumbel(batch, places, 2, blocks), s.Reshape(h, batch, places, 2, blocks)
		q := bayes.GumbelSoftmax{Logits: pairs, Temperature: s.Scalar(0.5), Axis: 2}
		y, kl := s.Mul(pairs, q.From(s, noise)), q.KL(s)
		if fast == 1 {
			difference := s.Reshape(s.Minus(s.Slice(noise, 2, 0, 1), s.Slice(noise, 2, 1, 2)), batch, places, blocks)
			y, kl = s.Check(op.Compete(h, difference, s.Scalar(2))), s.Check(op.Pairs(kernel.CompeteKL, h))
		}
		both := s.Concat(1, s.Flatten(y), s.Flatten(kl))
		weighted := s.Mul(both, graphtest.Noise(s, "weights", -1, 1, both.Shape()...).Node)
		results[fast] = append(graphtest.Run(t, s, y, kl), graphtest.Gradients(t, s, weighted, h)...)
	}
	for i, what := range []string{"the output", "the KL", "the gradient"} {
		optest.Close(t, results[0][i], results[1][i], 1e-5, what)
	}
}

func TestCompeteAsAnOp(t *testing.T) {
	for _, shape := range [][]int{{1, 6}, {5, 114}, {3, 2, 3, 12}} {
		for units := 1; units <= 3; units++ {
			in := []optest.Input{optest.In(shape...).Between(-2, 2)}
			optest.Run(t, optest.Case{
				Name: fmt.Sprint("predicting ", units, shape), Inputs: in, Shape: shape,
				Build: func(s *nn.Scope, x nodes) *node { return new(sblwta.Pass).Compete(s, x[0], units) },
			}, optest.Case{
				Name: fmt.Sprint("sampling ", units, shape), Inputs: in, Shape: shape,
				Build: func(s *nn.Scope, x nodes) *node {
					pass := sampling(s, 0.6)
					y := pass.Compete(s, x[0], units)
					return s.Add(y, divergence(s, pass))
				},
			})
		}
	}
}

func TestCompetitionIsFiniteAtTheExtremes(t *testing.T) {
	for _, units := range []int{2, 4} {
		s := graphtest.Scope()
		pass, h := sampling(s, 0.01), s.Constant([]int{49, 12}, 80, -80, 80, 0, -80, -80, 80)
		y := pass.Compete(s, h, units)
		y = s.Add(y, divergence(s, pass))
		graphtest.Finite(t, "output", graphtest.Run(t, s, y)...)
		graphtest.Finite(t, "gradient", graphtest.Gradients(t, s, y, h)...)

		s = graphtest.Scope()
		require.ErrorContains(t, graphtest.Try(s, sampling(s, 0).Compete(s, s.Constant([]int{1, 4}), units)), "the temperature is 0")
	}
}

func TestWholeNetworksAsOps(t *testing.T) {
	for _, c := range []struct {
		activation packed.Activation
		units      int
		weights    sblwta.Weights
	}{
		{packed.LWTA, 2, sblwta.Gated},
		{packed.LWTA, 3, sblwta.GatedFreeBias},
		{packed.LWTAMaps, 2, sblwta.Gated},
		{packed.Maxout, 2, sblwta.Ungated},
		{packed.ReLU, 2, sblwta.Plain},
	} {
		stack := sblwta.Config{Layers: append(hidden(c.units).With(c.activation), sblwta.Output(3))}.WithWeights(c.weights).Layers
		optest.Run(t, optest.Case{
			Name: fmt.Sprint(c), Inputs: []optest.Input{optest.In(3, 4, 5, 2)}, Tolerance: 1e-3,
			Build: func(s *nn.Scope, x nodes) *node {
				pass := sampling(s, 2)
				pass.ELBO.Examples, pass.Prior.Gates, pass.Prior.ByGate = 1000, 30, true // terms of like size
				return pass.ELBO.Loss(s, s.CrossEntropy(stack.Apply(s, pass, x[0]), s.Constant([]int{3}, 2, 0, 1)))
			},
		})
	}
}

// param returns the memory of a parameter of the graph.
func param(t *testing.T, s *nn.Scope, name string) []float32 {
	t.Helper()
	i := slices.IndexFunc(s.Nodes(), func(n *node) bool { return n.Name() == name })
	require.GreaterOrEqual(t, i, 0, name)
	return nn.Floats(s.Nodes()[i])
}

func TestGatesAndWeightsAreDrawnFromTheirPosteriors(t *testing.T) {
	const blocks = 20000
	s := graphtest.Scope()
	y := sblwta.Output(blocks).Apply(s, sampling(s, 0.01), s.Constant([]int{1, 1}, 1))
	for name, value := range map[string]float32{"mean": 2, "log_sigma": -0.5, "gate": -1} {
		nn.Values(value)(param(t, s, name), 0)
	}
	mean, variance := graphtest.Moments(graphtest.Run(t, s, y)[0])
	p := sigmoid(-1)
	require.InDelta(t, 2*p, mean, 0.025)
	require.InEpsilon(t, p*(4+math.Exp(-1))-4*p*p, variance, 0.05)
}

func TestKLTermsOfALayer(t *testing.T) {
	// One weight is N(1, e⁻²), and the prior N(0, 4).
	const weights = 3 * 2 * 2
	each, open := math.Ln2+1+(1+math.Exp(-2))/8-0.5, sigmoid(0.5)
	for name, c := range map[string]struct {
		change func(l *sblwta.Layer, p *sblwta.Pass)
		want   float64
	}{
		"strict":  {func(*sblwta.Layer, *sblwta.Pass) {}, weights * each},
		"scaled":  {func(_ *sblwta.Layer, p *sblwta.Pass) { p.Prior.Weights = 1.5 }, 1.5 * weights * each},
		"by gate": {func(_ *sblwta.Layer, p *sblwta.Pass) { p.Prior.ByGate = true }, open * weights * each},
		"ungated": {func(l *sblwta.Layer, p *sblwta.Pass) {
			l.Weights, p.Prior.ByGate, p.Prior.Gates = sblwta.Ungated, true, 1
		}, weights * each},
		"plain":   {func(l *sblwta.Layer, _ *sblwta.Pass) { l.Weights = sblwta.Plain }, 0},
		"settled": {func(_ *sblwta.Layer, p *sblwta.Pass) { p.Settled, p.Threshold, p.Prior.Gates = true, 0.9, 1 }, 0},
	} {
		s := graphtest.Scope()
		layer, pass := sblwta.Layer{Blocks: 2, Units: 2, Activation: packed.LWTA}, sampling(s, 1)
		pass.Prior = sblwta.Prior{Sigma: 2, Weights: 1}
		c.change(&layer, pass)
		layer.Apply(s, pass, s.Constant([]int{5, 3}))
		layer.Apply(s, pass, s.Constant([]int{1, 3})) // counts once
		for _, n := range s.Nodes() {
			nn.Values(map[string]float32{"mean": 1, "log_sigma": -1, "gate": 0.5}[n.Name()])(nn.Floats(n), 0)
		}
		require.InDelta(t, c.want, graphtest.Run(t, s, divergence(s, pass))[0][0], 1e-4, name)
	}
}

func TestKLTermsOfGates(t *testing.T) {
	// Sticks of Kumaraswamy(a, 1) are Beta(a, 1). With α = a = 1 and one block, π is uniform, and the
	// mean KL of a gate of probability ½ is −ln 2 − E[ln π + ln(1 − π)]/2 = 1 − ln 2.
	const layers, inputs = 300, 2
	s := graphtest.Scope()
	pass, x := sampling(s, 1), s.Constant([]int{1, inputs})
	pass.Prior = sblwta.Prior{Alpha: 1, Gates: 1.0 / layers / inputs}
	for i := range layers {
		sblwta.Output(1).Apply(s.Sub(fmt.Sprint(i)), pass, x)
	}
	for _, n := range s.Nodes() {
		clear(nn.Floats(n))
	}
	require.InDelta(t, 1-math.Ln2, graphtest.Run(t, s, divergence(s, pass))[0][0], 0.08)
}

func TestASharedLayerDrawsOnce(t *testing.T) {
	s := graphtest.Scope()
	pass, layer := sampling(s, 1), sblwta.Output(4)
	values := graphtest.Run(t, s, layer.Apply(s, pass, s.Constant([]int{1, 3}, 1)), layer.Apply(s, pass, s.Constant([]int{1, 3}, 1)))
	require.Equal(t, values[0], values[1])
}

func TestThePostersNetworks(t *testing.T) {
	for _, c := range []struct {
		stack   sblwta.Stack
		images  []int
		weights []int
	}{
		{sblwta.LeNet300(2), []int{1, 28, 28, 1}, []int{235200, 30000}},
		{sblwta.LeNet300(4).With(packed.ReLU), []int{1, 28, 28, 1}, []int{235200, 30000}},
		{sblwta.LeNet300(2).With(packed.Maxout), []int{1, 28, 28, 1}, []int{235200, 15000}},
		{sblwta.LeNet5(2), []int{1, 28, 28, 1}, []int{500, 25000, 400000}},
		{sblwta.LeNet5(4).With(packed.LWTAMaps), []int{1, 28, 28, 1}, []int{500, 24000, 384000}},
		{sblwta.ConvNet(2), []int{1, 32, 32, 3}, []int{4800, 102400, 4096 * 384, 384 * 192}},
	} {
		s := graphtest.Scope()
		c.stack.Apply(s, nil, s.Constant(c.images))
		require.NoError(t, s.Err())
		require.Len(t, c.stack, len(c.weights))
		for i, want := range c.weights {
			require.Len(t, param(t, s, fmt.Sprint(i, "/mean")), want)
		}
	}
}

func TestMistakes(t *testing.T) {
	type zeros = func(...int) *node
	apply := func(l sblwta.Layer, shape ...int) func(*nn.Scope, zeros) {
		return func(s *nn.Scope, in zeros) { sblwta.Stack{l, sblwta.Output(2)}.Apply(s, sampling(s, 1), in(shape...)) }
	}
	graphtest.Mistakes{
		"Blocks is 0":                            apply(sblwta.Layer{}, 2, 3),
		"Activation is 9":                        apply(sblwta.Layer{Blocks: 1, Units: 1, Activation: 9}, 2, 3),
		"packed.LWTA makes them compete":         apply(sblwta.Layer{Blocks: 1, Units: 2}, 2, 3),
		"are for convolutions":                   apply(sblwta.Layer{Blocks: 1, Units: 2, Activation: packed.LWTAMaps}, 2, 3),
		`Weights is "heavy"`:                     apply(sblwta.Layer{Blocks: 1, Units: 1, Weights: "heavy"}, 2, 3),
		"more than the limit":                    apply(sblwta.Output(math.MaxInt32), 2, 3),
		"convolution has shape (2, 3)":           apply(sblwta.Layer{Blocks: 1, Units: 1, Kernel: 3}, 2, 3),
		"too small for a window of (3, 3)":       apply(sblwta.Layer{Blocks: 1, Units: 1, Kernel: 3}, 2, 2, 2, 1),
		"MaxPool: images has shape (2, 1, 1, 1)": apply(sblwta.Layer{Blocks: 1, Units: 1, Kernel: 2, Pool: packed.Pool{Size: 2, Stride: 2}}, 2, 2, 2, 1),

		"x is nil":              func(s *nn.Scope, _ zeros) { sblwta.Output(2).Apply(s, nil, nil) },
		"Compete: h is nil":     func(s *nn.Scope, _ zeros) { sampling(s, 1).Compete(s, nil, 2) },
		"blocks of 2 units":     func(s *nn.Scope, in zeros) { sampling(s, 1).Compete(s, in(2, 5), 2) },
		"blocks of 0 units":     func(s *nn.Scope, in zeros) { sampling(s, 1).Compete(s, in(2, 5), 0) },
		"temperature has shape": func(s *nn.Scope, in zeros) { sblwta.Output(2).Apply(s, &sblwta.Pass{Temperature: in(2)}, in(2, 3)) },
	}.Check(t)
}
