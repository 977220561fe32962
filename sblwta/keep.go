package sblwta

import (
	"cmp"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel/formula"
	"github.com/x/apcn/nn"
)

// A layer with a limit in [Config.Keep] pays a price for each open gate, which is the same as
// lowering the prior log-odds of its gates. Training raises the price for as long as too many are
// open, so the least useful close first.

const (
	priceName  = "log_price" // (1), of all the layer's gates together
	firstPrice = -5
	// priceRange is how far the logarithm of a price can move before the cut.
	priceRange = 16
)

// limit returns the most gates that a layer may keep, or blocks if it is [Gridded], or 0 for any number.
func (c Config) limit(layer int) int {
	if layer >= len(c.Keep) || !c.Layers[layer].gated() && c.Layers[layer].Weights != Gridded {
		return 0
	}
	return c.Keep[layer]
}

// charges returns the price of the open gates of each layer that has a limit.
func (m *Model) charges(s *nn.Scope) (terms gorgonia.Nodes) {
	for layer := range m.config.Layers {
		gates, ok := m.store.Lookup(fmt.Sprint(layer, "/", gateName))
		if s := s.Sub(fmt.Sprint(layer)); ok && m.config.limit(layer) > 0 {
			price := s.Reshape(s.Exp(s.Stop(s.Param(priceName, nn.Values(firstPrice), 1))))
			terms = append(terms, s.Mul(price, s.Mean(s.Sigmoid(s.Param(gateName, nil, gates.Shape...)))))
		}
	}
	return terms
}

// limited is a layer with a limit, during training.
type limited struct {
	keep            int
	gates, logPrice []float32
}

// limitedLayers returns those whose gates and price are free to learn.
func (l *learner) limitedLayers() (layers []limited) {
	for layer := range l.config.Layers {
		if keep := l.config.limit(layer); keep > 0 && l.config.Layers[layer].gated() && !l.anyFrozen(fmt.Sprint(layer), gateName, priceName) {
			price, _ := l.store.Lookup(fmt.Sprint(layer, "/", priceName))
			layers = append(layers, limited{keep, l.posterior(layer).gates, price.Data})
		}
	}
	return layers
}

// steer moves the price by one of the given number of steps: up while more gates than
// the limit are likelier open than closed, and down, faster, while fewer do.
func (l limited) steer(steps float64) {
	open := 0
	for _, gate := range l.gates {
		if gate >= 0 {
			open++
		}
	}
	switch step := float32(priceRange / steps); {
	case open > l.keep:
		l.logPrice[0] += step
	case open < l.keep:
		l.logPrice[0] = max(firstPrice, l.logPrice[0]-4*step)
	}
}

// chances returns the probability of each gate that is kept, and 0 for the others. Those that are kept
// reach the threshold or, in a layer with a limit, are as many of the likeliest as that allows.
func (p posterior) chances(threshold float64) []float32 {
	chances, order := make([]float32, len(p.gates)), make([]int, len(p.gates))
	for i, logit := range p.gates {
		chances[i], order[i] = formula.Kept(logit, float32(threshold)), i
	}
	if p.limit > 0 {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.gates[b], p.gates[a]) })
		for rank, i := range order {
			if chances[i] = 0; rank < p.limit && p.gates[i] > -certain {
				chances[i] = max(formula.Sigmoid(p.gates[i]), faint)
			}
		}
	}
	return chances
}

// faint is the least chance of a gate that is kept.
const faint = 1e-3
