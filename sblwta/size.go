package sblwta

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/x/apcn/sblwta/packed"
)

// Pack returns the bytes of the model's .sbl file: its [Model.Network], rounded, without its dead structure, and entropy-coded.
//
// It never exceeds [Config.MaxBytes]. A long run ends near that size, and Pack omits the weights nearest to zero until the file fits.
func (m *Model) Pack() ([]byte, error) {
	n, err := m.stored()
	if err != nil {
		return nil, err
	}
	return n.MarshalBinary()
}

// stored returns the network that the file holds.
func (m *Model) stored() (*packed.Network, error) { return m.config.fit(m.network(rounded)) }

// fit omits from a network as many weights as MaxBytes demands, and returns it rounded and shrunk.
func (c Config) fit(n *packed.Network) (*packed.Network, error) {
	budget := c.MaxBytes
	if budget == 0 {
		return n.Rounded().Shrink(), nil
	}
	kept := leastFirst(n)
	for {
		shrunk := n.Rounded().Shrink()
		file, err := shrunk.MarshalBinary()
		switch {
		case err != nil:
			return nil, fmt.Errorf("sblwta: %w", err)
		case len(file) <= budget:
			return shrunk, nil
		case len(kept) == 0:
			return emptied(n, budget)
		}
		count := 1 + int64(len(kept)-1)*int64(len(file)-budget)/int64(len(file))
		for _, w := range kept[:count] {
			l := &n.Layers[w.layer]
			l.Bias[w.index%len(l.Bias)] += float32(c.Layers[w.layer].Centre) * l.Precision.Round(l.Weights[w.index]) // the bias had its share of the Centre
			l.Weights[w.index] = 0
		}
		kept = kept[count:]
	}
}

// weight is one that a network keeps.
type weight struct {
	layer, index int
	steps        float64
	round        int // in which half of what is left of its layer it lies
}

// leastFirst returns a network's weights in the order in which they can be spared: by their size in steps, but the smaller
// half of every layer before the smaller half of what is left of any, and so on. Otherwise one layer could lose them all.
func leastFirst(n *packed.Network) (all []weight) {
	for layer, l := range n.Layers {
		first := len(all)
		for i, w := range l.Weights {
			if w != 0 {
				all = append(all, weight{layer: layer, index: i, steps: math.Abs(float64(w / l.Precision.Step))})
			}
		}
		own := all[first:]
		slices.SortStableFunc(own, func(a, b weight) int { return cmp.Compare(a.steps, b.steps) })
		for rank := range own {
			own[rank].round = bits.Len(uint(len(own) / (len(own) - rank)))
		}
	}
	slices.SortStableFunc(all, func(a, b weight) int { return cmp.Or(cmp.Compare(a.round, b.round), cmp.Compare(a.steps, b.steps)) })
	return all
}

// emptied clears a network and shrinks it, or reports that the budget is too small even for that.
// What is left depends on the configuration alone, so a budget that [New] accepts holds whatever training does.
func emptied(n *packed.Network, budget int) (*packed.Network, error) {
	for i, l := range n.Layers {
		clear(l.Weights)
		clear(l.Bias)
		n.Layers[i].Precision = packed.Precision{Step: 1}
	}
	n = n.Shrink()
	file, err := n.MarshalBinary()
	if err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	if len(file) > budget {
		return nil, fmt.Errorf("sblwta: MaxBytes is %d, but the file takes %d without any weights", budget, len(file))
	}
	return n, nil
}
