package sblwta

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta/packed"
)

// selection is some of a number of things, in rising order.
type selection struct {
	kept []int
	of   int
}

func everything(n int) selection {
	all := selection{make([]int, n), n}
	for i := range n {
		all.kept[i] = i
	}
	return all
}

// take keeps the selected runs of inner elements, out of each whole set of them in x.
func (sel selection) take(s *nn.Scope, x *gorgonia.Node, inner int) *gorgonia.Node {
	if len(sel.kept) == sel.of {
		return x
	}
	return s.Check(op.Take(s.Reshape(x, nn.Any, sel.of, inner), sel.kept))
}

// openBlocks returns the blocks of a layer that can give anything but zeros. Gates count only once they are settled.
func (p posterior) openBlocks(settled bool) selection {
	open := selection{of: p.Blocks}
	for k := 0; settled && p.Kernel > 0 && p.Weights == Gated && k < p.Blocks; k++ {
		if p.gates[k] > 0 {
			open.kept = append(open.kept, k)
		}
	}
	for k, x := range p.open {
		if x > 0 {
			open.kept = append(open.kept, k)
		}
	}
	if len(open.kept) == 0 {
		return everything(p.Blocks)
	}
	return open
}

// outputs returns the layer's channels that come from the given blocks.
func (l Layer) outputs(blocks selection) (channels selection) {
	if l.Activation == packed.Maxout {
		return blocks
	}
	for unit := range l.Units {
		for _, k := range blocks.kept {
			channels.kept = append(channels.kept, unit*blocks.of+k)
		}
	}
	channels.of = l.Units * blocks.of
	return channels
}

// applyOpen is [Stack.Apply] without the closed blocks and the weights that they fed, so that training costs only what the pruned network does.
func (m *Model) applyOpen(s *nn.Scope, pass *Pass, x *gorgonia.Node) *gorgonia.Node {
	var inputs selection
	for i, l := range m.config.Layers {
		blocks := m.posterior(i).openBlocks(pass.Settled)
		if i+1 < len(m.config.Layers) && m.config.Layers[i+1].Centre != 0 {
			blocks = everything(l.Blocks) // less the Centre, a map of zeros still feeds the next layer
		}
		pass.narrowed = func(s *nn.Scope, name string, shape []int) *gorgonia.Node {
			whole, _ := m.store.Lookup(fmt.Sprint(i, "/", name))
			part := s.Param(name, nil, whole.Shape...)
			if len(whole.Shape) == 2 && whole.Shape[0] > 1 { // it has a row for each input
				part = inputs.take(s, part, whole.Shape[1])
			}
			return s.Reshape(blocks.take(s, part, 1), shape...)
		}
		l.Blocks = len(blocks.kept)
		x, inputs = l.Apply(s.Sub(fmt.Sprint(i)), pass, x), l.outputs(blocks)
	}
	return x
}
