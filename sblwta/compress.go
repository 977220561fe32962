package sblwta

import (
	"fmt"
	"math"
	"slices"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/kernel/formula"
	"github.com/x/apcn/sblwta/packed"
)

// posterior is the memory of one layer's parameters. Those that its kind of weights lacks are nil.
type posterior struct {
	Layer
	limit                       int
	mean, logSigma, bias, gates []float32
	logStep, cost, open         []float32
}

func (m *Model) posterior(layer int) posterior {
	data := func(name string) []float32 {
		p, _ := m.store.Lookup(fmt.Sprint(layer, "/", name))
		return p.Data
	}
	return posterior{m.config.Layers[layer], m.config.limit(layer), data(meanName), data(sigmaName), data(biasName), data(gateName), data(stepName), data(costName), data(openName)}
}

// eachGated visits the first count weights of a layer that has gates, with the index of the gate of each.
func (p posterior) eachGated(visit func(weight, gate int), count int) {
	for row := 0; p.gates != nil && row*p.Blocks < count; row++ {
		first := row / p.Units * p.Blocks % len(p.gates)
		for k := range p.Blocks {
			visit(row*p.Blocks+k, first+k)
		}
	}
}

// applyGates multiplies weights and a bias by the chances of their gates.
func (p posterior) applyGates(weights, bias, chances []float32) {
	p.eachGated(func(weight, gate int) { weights[weight] *= chances[gate] }, len(weights))
	if p.Kernel > 0 && p.Weights == Gated {
		p.eachGated(func(unit, gate int) { bias[unit] *= chances[gate] }, len(bias))
	}
}

// certain is the logit whose sigmoid rounds to 1, and that of its negative to 0.
const certain = 100

// settle makes every gate certain, without changing a prediction. Doing so again changes nothing.
func (p posterior) settle(threshold float64) {
	chances := p.chances(threshold)
	for i, chance := range chances {
		if p.gates[i] = certain; chance == 0 {
			// Its weights are left alone: Adam's momentum still moves them, and a resumed run settles again.
			p.gates[i], chances[i] = -certain, 1
		}
	}
	p.applyGates(p.mean, p.bias, chances)
	// Behind a gate that was nearly closed, the deviations have drifted to the prior's. They shrink with the means.
	p.eachGated(func(weight, gate int) { p.logSigma[weight] += formula.Log(chances[gate]) }, len(p.mean))
}

const significandBits = 23

// bits returns the significand bits that the kept weights need: the mean, rounded up,
// of the number of t in 1…23 for which twice a weight's variance is below 2⁻ᵗ.
func (p posterior) bits(weights []float32) int {
	if p.logSigma == nil {
		return significandBits
	}
	var sum, kept float64
	for i, w := range weights {
		if w != 0 {
			sum += max(0, min(significandBits, math.Ceil(-1-2*float64(p.logSigma[i])/math.Ln2)-1))
			kept++
		}
	}
	return int(math.Ceil(sum / max(1, kept)))
}

// Network returns the deterministic network that the posterior stands for: the means of the weights, zero
// where a gate is below the threshold, with the precision that each layer's variances call for.
// It is not yet rounded to that precision, and still has its dead blocks.
func (m *Model) Network() *packed.Network { return m.network(pruned) }

// stage is how far a network has come on its way to a file.
type stage int

const (
	expected stage = iota // every weight is kept, times the probability of its gate
	pruned
	rounded // pruned, and each Centre goes into the bias by way of the weights as they will be stored
)

func (m *Model) network(at stage) *packed.Network {
	m.weights.RLock()
	defer m.weights.RUnlock()
	return m.gather(at)
}

// gather is network for a caller that holds the lock.
func (m *Model) gather(at stage) *packed.Network {
	n := &packed.Network{Input: m.config.Input, Classes: slices.Clone(m.config.Classes)}
	for i, l := range m.config.Layers {
		p := m.posterior(i)
		weights, bias := slices.Clone(p.mean), slices.Clone(p.bias)
		threshold := m.config.Threshold
		if at == expected {
			p.limit, threshold = 0, 0
		}
		p.applyGates(weights, bias, p.chances(threshold))
		precision := packed.Precision{Bits: p.bits(weights)}
		if l.Weights == Gridded {
			precision = packed.Precision{Step: p.step()}
			kernel.Select.Map(1, len(weights), nil, kernel.Flat(weights), kernel.Flat(p.sizes()), kernel.Flat(weights))
			for j := 0; at == rounded && j < len(bias); j++ {
				bias[j] = formula.Rounded(bias[j], biasStep*precision.Step)
			}
		}
		for j := 0; l.Centre != 0 && j < len(weights); j++ {
			w := weights[j]
			if at == rounded {
				w = precision.Round(w)
			}
			bias[j%len(bias)] -= float32(l.Centre) * w
		}
		layer := l.form()
		layer.Weights, layer.Bias, layer.Precision = weights, bias, precision
		n.Layers = append(n.Layers, *layer)
	}
	return n
}
