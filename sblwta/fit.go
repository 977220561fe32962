package sblwta

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/kernel/formula"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/train"
)

// Fit maximises the ELBO from the present posterior; see [train.Run] for checkpoints and cancellation.
// The options need only Epochs: batches hold 128 images, and the rate stays level
// for about half of the run or more, and then falls to 0. Gates that an earlier run has settled stay as they are.
// Settling rescales a layer's weights, so a layer whose gates or weights are frozen is not settled.
func (m *Model) Fit(ctx context.Context, set *datasets.Set, o train.Options) (*train.History, error) {
	if err := model.CheckData(set, m.config.Input.Shape, m.config.Classes); err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	o.BatchSize, o.Metric = cmp.Or(o.BatchSize, model.BatchSize), cmp.Or(o.Metric, "error")
	if len(o.Rate) == 0 {
		o.Rate = m.config.rates()
	}
	examples := max(1, m.config.Examples, int(float64(set.Len())*(1-o.Validation)))
	adam := &nn.Adam{Scale: m.rate, Decay: m.config.Decay, Decays: isMean, Muon: m.muon()}
	return train.Run(ctx, &learner{Model: m, Locker: &m.weights, Trainer: model.Trainer{Store: m.store, Adam: adam}, examples: examples}, set, o)
}

// rates returns the default schedule of the learning rate.
func (c Config) rates() train.Schedule {
	if !c.hasGrid() {
		return train.Ramp(2e-3, 0, min(0.7, c.Cut), 1)
	}
	peak := 4e-3
	if c.Muon {
		peak = 1.5e-3
	}
	// Rounded weights flicker between grid points, so little of the rate is left by the cut.
	return train.Schedule{{Value: peak / 10}, {Progress: 0.01 * c.Cut, Value: peak}, {Progress: 0.6 * c.Cut, Value: peak}, {Progress: c.Cut, Value: 0.15 * peak}, {Progress: 1}}
}

// rate returns the factor on a parameter's learning rate.
func (m *Model) rate(name string) float64 {
	switch path.Base(name) {
	case meanName, biasName, stepName:
		return 1
	case sigmaName:
		return m.config.SigmaRate
	}
	return m.config.GateRate
}

func isMean(name string) bool { return path.Base(name) == meanName }

// muon says which weights take Muon's steps: the means of the hidden layers for which that is cheap.
func (m *Model) muon() func(name string) bool {
	const affordable = 2e7 // rows · columns²
	chosen := map[string]bool{}
	for layer := range len(m.config.Layers) - 1 {
		p := m.posterior(layer)
		chosen[fmt.Sprint(layer, "/", meanName)] = m.config.Muon && float64(len(p.mean))*float64(len(p.bias)) <= affordable
	}
	return func(name string) bool { return chosen[name] }
}

// learner is a model during one call of Fit.
type learner struct {
	*Model
	sync.Locker // of the weights, which train.Run holds while it restores them
	model.Trainer
	examples int
	limited  []limited
	settled  bool
	// pruned is 1 once the pruned network is the one to score. Checkpoints hold it, as a resumed run may begin with a score.
	pruned [1]float32
}

// Freeze also stops the price of gates that cannot answer to it.
func (l *learner) Freeze(patterns []string) error {
	if err := l.Trainer.Freeze(patterns); err != nil {
		return err
	}
	if !slices.ContainsFunc(l.store.Params(), func(p nn.Param) bool { return p.Name != factorName && !l.Frozen(p.Name) }) {
		return l.Trainer.Freeze(append(slices.Clip(patterns), factorName)) // the factor alone trains nothing, which is an error
	}
	l.limited = l.limitedLayers()
	return nil
}

func (l *learner) anyFrozen(layer string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return l.Frozen(path.Join(layer, name)) })
}

// cut settles the layers that are free to change, and starts the fine-tuning.
func (l *learner) cut() {
	for layer := range l.config.Layers {
		switch p, name := l.posterior(layer), fmt.Sprint(layer); {
		case p.Weights == Gridded && !l.anyFrozen(name, stepName):
			p.logStep[0] = formula.Log(p.step()) // one that the file can hold
		case !l.anyFrozen(name, gateName, meanName, sigmaName, biasName):
			p.settle(l.config.Threshold)
		}
	}
	l.settled = true
	l.Replan()
}

func (l *learner) Step(b *datasets.Batch, at train.Clock) (loss float64, err error) {
	l.Lock()
	defer l.Unlock()
	if !l.settled && at.Progress() >= l.config.Cut {
		l.cut()
	}
	if err := l.review(at); err != nil {
		return 0, err
	}
	if l.settled || at.Step+1 == at.Steps {
		l.pruned[0] = 1
	}
	loss, err = l.Update(b, at, func(g *model.Training) *gorgonia.Node {
		return l.loss(l.examples, l.settled, l.settled || l.config.hasGrid())(g)
	})
	if err == nil && !l.settled {
		for _, layer := range l.limited {
			layer.steer(l.config.Cut * float64(at.Steps))
		}
	}
	return loss, err
}

// Score measures the network that is being trained. Until the cut, that still leans on the gates that will be closed.
func (l *learner) Score(ctx context.Context, set *datasets.Set) (float64, error) {
	if l.pruned[0] == 1 {
		return l.Evaluate(ctx, set)
	}
	return evaluate(ctx, l.network(expected), set)
}

func (l *learner) State() (weights, optimiser []train.Tensor) {
	weights, optimiser = l.Trainer.State()
	return weights, append(optimiser, train.Tensor{Name: "pruned", Shape: []int{1}, Data: l.pruned[:]})
}

func (l *learner) Settings() any { return l.config }
