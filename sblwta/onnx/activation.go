package onnx

import (
	"slices"

	"github.com/x/apcn/sblwta/packed"
)

// activate applies a layer's activation to z, whose axis 1 is (Units, Blocks).
func (g *graph) activate(l packed.Layer, z string) string {
	switch {
	case l.Activation == packed.ReLU:
		return g.apply("Relu", of(z))
	case l.Units == 1:
		return z
	case l.Activation == packed.Maxout:
		return g.apply("Max", g.split(z, l.Units))
	case duelsAreFaster(l):
		return g.apply("Mul", of(z, g.duel(z, l)))
	default:
		return g.apply("Mul", of(z, g.compare(z, l.Units)))
	}
}

// compare returns 1 for each unit that is above all before it in its block and below none after it, and 0 for the others.
func (g *graph) compare(z string, units int) string {
	unit := g.split(z, units)
	last := units - 1
	before, after := make([]string, units), make([]string, units) // the largest of those units
	before[1], after[last-1] = unit[0], unit[last]
	for u := 1; u < last; u++ {
		before[u+1] = g.apply("Max", of(before[u], unit[u]))
		after[last-u-1] = g.apply("Max", of(after[last-u], unit[last-u]))
	}
	leads := func(u int) string { return g.apply("Greater", of(unit[u], before[u])) }
	holds := func(u int) string { return g.apply("GreaterOrEqual", of(unit[u], after[u])) }
	wins := of(holds(0))
	for u := 1; u < last; u++ {
		wins = append(wins, g.apply("And", of(leads(u), holds(u))))
	}
	return g.apply("Cast", of(g.apply("Concat", append(wins, leads(last)), channelAxis)), intAttribute("to", float32Type))
}

// steep is the slope that takes the least normal float32 to 1.
const steep = 0x1p126

// duel is [graph.compare] for a dense layer, as two products that a runtime fuses with their activations. The first
// gives, for each pair u < v of a block's units, step(z[v] − z[u]): whether the later one wins. The second gives
// max(0, 1 − the duels that a unit lost). Their weights are 0 and ±1, so the result is exact in any order of summing.
func (g *graph) duel(z string, l packed.Layer) string {
	columns, pairs := len(l.Bias), duels(l)
	difference, losses := make([]float32, columns*pairs), make([]float32, pairs*columns)
	start, pair := slices.Repeat([]float32{1}, columns), 0
	for u := range columns {
		for v := u + l.Blocks; v < columns; v += l.Blocks {
			difference[u*pairs+pair], difference[v*pairs+pair] = -1, 1
			losses[pair*columns+u], losses[pair*columns+v] = -1, 1
			start[v]--
			pair++
		}
	}
	lead := g.affine(z, difference, make([]float32, pairs), 0, 0)
	later := g.apply("HardSigmoid", of(lead), floatAttribute("alpha", steep), floatAttribute("beta", 0))
	return g.apply("Relu", of(g.affine(later, losses, start, 0, 0)))
}

// duels returns the number of pairs of rivals in a layer.
func duels(l packed.Layer) int { return l.Blocks * l.Units * (l.Units - 1) / 2 }
