package sblwta

import (
	"cmp"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/bayes"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
)

// Prior describes the priors, and how much each KL term counts. With factors of 1, the loss is the strict ELBO.
type Prior struct {
	// Alpha is the stick-breaking prior's, and Sigma the deviation of the weights' prior. Zero means 1.
	Alpha float64 `json:"alpha"`
	Sigma float64 `json:"sigma"`
	// Weights, Gates and Winners are factors on the KL of the weights, of the gates and sticks, and of the winners.
	Weights float64 `json:"weights"`
	Gates   float64 `json:"gates"`
	Winners float64 `json:"winners"`
	// ByGate multiplies each weight's KL by the probability of its gate, so that closing a gate saves the cost of its weights.
	ByGate bool `json:"by_gate"`
}

// Pass holds what the layers of one graph share. Its zero value predicts: weights are
// their means, times the probabilities of their gates, and the largest unit of a block wins.
type Pass struct {
	// Temperature, a positive scalar, makes the pass sample weights, gates and winners.
	Temperature *gorgonia.Node
	// Contrast, unless zero, makes the winners' probabilities softmax(Contrast·h). That is the poster's model with
	// its activations in other units. Newly made weights give activations too small to tell the units apart.
	Contrast float64
	// ELBO, unless nil, receives the KL terms of a pass that samples.
	ELBO  *bayes.ELBO
	Prior Prior
	// Threshold is τ. When gates are not sampled, those whose probability is below it are closed.
	Threshold float64
	// Settled stops the sampling and the learning of gates, for fine-tuning the weights that are left.
	// [Gridded] weights are then rounded, and their step stays as it is.
	Settled bool

	drawn map[*gorgonia.Node][2]*gorgonia.Node // weights and bias, by the node of the mean
	// narrowed, unless nil, stands in for [nn.Scope.Param] with a part of a larger parameter.
	narrowed func(s *nn.Scope, name string, shape []int) *gorgonia.Node
}

func (p *Pass) param(s *nn.Scope, name string, init nn.Init, shape ...int) *gorgonia.Node {
	if p.narrowed != nil {
		return p.narrowed(s, name, shape)
	}
	return s.Param(name, init, shape...)
}

func (p *Pass) samples() bool { return p != nil && p.Temperature != nil }

// The names of a layer's parameters.
const (
	meanName  = "mean"      // (inputs, Units·Blocks)
	sigmaName = "log_sigma" // likewise
	biasName  = "bias"      // (Units·Blocks)
	gateName  = "gate"      // logits: (inputs, Blocks), or (1, Blocks) for a convolution
)

// weights returns a layer's gated weights (inputs, Units·Blocks) and its bias. A layer that is
// applied several times in one pass draws them once, and counts their KL once.
func (p *Pass) weights(s *nn.Scope, l Layer, inputs int) (w, bias *gorgonia.Node) {
	columns := l.Units * l.Blocks
	w, bias = p.param(s, meanName, nn.FanIn(inputs, 1), inputs, columns), p.param(s, biasName, nil, columns)
	drawn, ok := p.drawn[w]
	if !ok {
		switch l.Weights {
		case Plain:
			drawn[0], drawn[1] = w, bias
		case Gridded:
			drawn[0], drawn[1] = p.gridded(s, l, w, bias)
		default:
			drawn[0], drawn[1] = p.gaussian(s, l, inputs, w, bias)
		}
		if p.drawn == nil {
			p.drawn = map[*gorgonia.Node][2]*gorgonia.Node{}
		}
		p.drawn[w] = drawn
	}
	return drawn[0], drawn[1]
}

// gaussian returns the weights and the bias of one of the poster's layers, given their means.
func (p *Pass) gaussian(s *nn.Scope, l Layer, inputs int, w, bias *gorgonia.Node) (_, _ *gorgonia.Node) {
	// gate multiplies the units of each block by its gates.
	gate := func(x, z *gorgonia.Node) *gorgonia.Node {
		return s.Reshape(s.Mul(s.Reshape(x, nn.Any, l.Units, l.Blocks), s.Reshape(z, nn.Any, 1, l.Blocks)), x.Shape()...)
	}
	q := bayes.Gaussian{Mean: w, LogSigma: p.param(s, sigmaName, nn.Values(-5), inputs, l.Units*l.Blocks)}
	if p.samples() {
		w = q.Sample(s)
	}
	var chance *gorgonia.Node
	if l.gated() {
		var z *gorgonia.Node
		z, chance = p.gates(s, l, inputs)
		if w = gate(w, z); l.Kernel > 0 && l.Weights == Gated {
			bias = gate(bias, z)
		}
	}
	if p.samples() && p.ELBO != nil {
		kl := q.KL(s, cmp.Or(p.Prior.Sigma, 1))
		if chance != nil && (p.Prior.ByGate || p.Settled) {
			kl = gate(kl, chance)
		}
		p.ELBO.Global(s, kl, p.Prior.Weights)
	}
	return w, bias
}

// gates returns a layer's utility indicators z, and their probabilities.
func (p *Pass) gates(s *nn.Scope, l Layer, inputs int) (z, chance *gorgonia.Node) {
	if l.Kernel > 0 {
		inputs = 1
	}
	q := bayes.Concrete{Logits: p.param(s, gateName, nn.Normal(3, 0.1), inputs, l.Blocks), Temperature: p.Temperature}
	prior := bayes.StickBreaking{Alpha: cmp.Or(p.Prior.Alpha, 1), Sticks: bayes.Kumaraswamy{
		LogA: p.param(s, "log_a", nn.Values(float32(math.Log(float64(l.Blocks)))), 1, l.Blocks),
		LogB: p.param(s, "log_b", nil, 1, l.Blocks),
	}}
	if !p.samples() || p.Settled {
		z = s.Check(op.Map(kernel.Kept, gorgonia.Nodes{q.Logits}, float32(p.Threshold)))
		return z, z
	}
	if p.ELBO != nil {
		p.ELBO.Global(s, q.KL(s, prior.Sample(s)), p.Prior.Gates)
		p.ELBO.Global(s, prior.KL(s), p.Prior.Gates)
	}
	return q.Sample(s), s.Sigmoid(q.Logits)
}
