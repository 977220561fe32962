package sblwta

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/x/apcn/sblwta/packed"
)

// Pack returns the bytes of the model's .sbl file: its [Model.Network], rounded, without its dead structure, and entropy-coded.
//
// It never exceeds [Config.MaxBytes]. Training ends within a few bytes of that, and Pack then omits the weights nearest to zero until the file fits.
func (m *Model) Pack() ([]byte, error) {
	n, err := m.stored()
	if err != nil {
		return nil, err
	}
	return n.MarshalBinary()
}

// stored returns the network that the file holds.
func (m *Model) stored() (*packed.Network, error) {
	n := m.network(rounded)
	if m.config.MaxBytes == 0 {
		return n.Rounded().Shrink(), nil
	}
	return fit(n, m.config.MaxBytes)
}

// fit rounds and shrinks a network whose layers have steps, after it has omitted from it as many weights as the budget demands.
func fit(n *packed.Network, budget int) (*packed.Network, error) {
	type weight struct {
		value *float32
		steps float64
	}
	var kept []weight
	for _, l := range n.Layers {
		for i, w := range l.Weights {
			if w != 0 {
				kept = append(kept, weight{&l.Weights[i], math.Abs(float64(w / l.Precision.Step))})
			}
		}
	}
	slices.SortStableFunc(kept, func(a, b weight) int { return cmp.Compare(a.steps, b.steps) })
	for {
		shrunk := n.Rounded().Shrink()
		file, err := shrunk.MarshalBinary()
		switch {
		case err != nil:
			return nil, fmt.Errorf("sblwta: %w", err)
		case len(file) <= budget:
			return shrunk, nil
		case len(kept) == 0:
			return nil, fmt.Errorf("sblwta: MaxBytes is %d, but the file takes %d without any weights", budget, len(file))
		}
		count := 1 + (len(kept)-1)*(len(file)-budget)/len(file)
		for _, w := range kept[:count] {
			*w.value = 0
		}
		kept = kept[count:]
	}
}

// checkBudget reports a budget that leaves no room for weights.
func checkBudget(n *packed.Network, budget int) error {
	if budget == 0 {
		return nil
	}
	for _, l := range n.Layers {
		clear(l.Weights)
	}
	_, err := fit(n, budget)
	return err
}
