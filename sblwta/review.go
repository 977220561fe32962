package sblwta

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/x/apcn/train"
)

// While [Gridded] weights train, a review from time to time brings their prior up to date,
// takes out the blocks that have emptied, and steers the file toward [Config.MaxBytes].

const (
	// reviews is their number in a run, unless they would be less than soonest steps apart.
	reviews, soonest = 200, 10
	// closingFrom is the share of a run in which every block may prove its use.
	closingFrom = 0.04
	// factorName is the parameter (2) that holds the logarithm of the factor on the KL terms, and the level about which it moves.
	factorName = "log_kl"
)

// review does so if one is due before this step.
func (l *learner) review(at train.Clock) error {
	every := max(soonest, at.Steps/reviews)
	if at.Step%every != 0 && at.Step+1 < at.Steps {
		return nil
	}
	in := l.config.Input.Shape
	for i, layer := range l.config.Layers {
		if l.regrids(i) {
			l.posterior(i).reprice(cmp.Or(layer.Kernel, in.Height), cmp.Or(layer.Kernel, in.Width))
		}
		in = layer.form().Output(in)
		if i > 0 && l.config.closes(i-1) && l.regrids(i-1) && l.regrids(i) && at.Progress() >= closingFrom {
			j := junction{l.posterior(i - 1), l.posterior(i)}
			j.clearClosed()
			uses := j.uses()
			if j.tax(uses, l.settled || at.Step+1 == at.Steps); j.closeUnused(uses) {
				l.Replan()
			}
		}
	}
	return l.steer(at.Progress(), float64(every)/float64(at.Steps))
}

// regrids reports whether a layer has Gridded weights, and a review may change it.
func (l *learner) regrids(layer int) bool {
	return l.config.Layers[layer].Weights == Gridded && !l.anyFrozen(fmt.Sprint(layer), meanName, biasName, costName, openName)
}

// steer packs the network, and moves the factor on the KL terms by how far its size is from where it should be by now.
// A weight seldom returns, so that size starts well above the budget, and arrives late. Elapsed is the share of the run since the last review.
func (l *learner) steer(progress, elapsed float64) error {
	const (
		above, arrival = 2, 0.6     // the logarithm of the size over the budget at the start, and when most of that is gone
		spare, spent   = 0.06, 0.96 // the same for what the file loses by itself as the learning rate falls
		aim            = 0.997      // of the budget
		reach          = 16         // how far the level can move in a run
	)
	factor, _ := l.store.Lookup(factorName)
	if l.config.MaxBytes == 0 || progress < closingFrom || l.Frozen(factorName) {
		return nil
	}
	file, err := l.gather(rounded).Rounded().Shrink().MarshalBinary()
	if err != nil {
		return err
	}
	gap := math.Log(float64(len(file))/(aim*float64(l.config.MaxBytes))) - above*math.Pow(max(0, 1-progress/arrival), 2) - spare*max(0, min(1, (spent-progress)/max(0.01, spent-l.config.Cut)))
	push := math.Copysign(math.Sqrt(min(1, math.Abs(gap))), gap) // firm for a small gap, and bounded for a large one
	if l.settled {
		push *= 3 // the weights answer less and less
	}
	level := min(max(float64(factor.Data[1])+reach*elapsed*push, -reach/2), reach/2)
	copy(factor.Data, []float32{float32(level + push), float32(level)})
	return nil
}

// closes reports whether a review can take blocks out of a layer. Less its Centre, a map of zeros still feeds the next one.
func (c Config) closes(layer int) bool {
	return layer+1 < len(c.Layers) && c.Layers[layer].Weights == Gridded && c.Layers[layer+1].Weights == Gridded && c.Layers[layer+1].Centre == 0
}

// hasGrid reports whether any layer has Gridded weights.
func (c Config) hasGrid() bool {
	return slices.ContainsFunc(c.Layers, func(l Layer) bool { return l.Weights == Gridded })
}
