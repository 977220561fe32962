package sblwta

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"sync"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/train"
)

// Fit maximises the ELBO from the present posterior; see [train.Run] for checkpoints and cancellation.
// The options need only Epochs: batches hold 128 images, and the rate stays level until the cut,
// or for 70% of the run if that is sooner, and then falls to 0. Gates that an earlier run has settled stay as they are.
func (m *Model) Fit(ctx context.Context, set *datasets.Set, o train.Options) (*train.History, error) {
	if err := model.CheckData(set, m.config.Input.Shape, m.config.Classes); err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	o.BatchSize, o.Metric = cmp.Or(o.BatchSize, model.BatchSize), cmp.Or(o.Metric, "error")
	if len(o.Rate) == 0 {
		o.Rate = train.Ramp(2e-3, 0, min(0.7, m.config.Cut), 1)
	}
	examples := max(1, int(float64(set.Len())*(1-o.Validation)))
	return train.Run(ctx, &learner{Model: m, Locker: &m.weights, examples: examples, limited: m.limitedLayers(), adam: m.optimiser.For(o.Dir, &nn.Adam{Scale: m.rate, Decay: m.config.Decay, Decays: isMean, Muon: m.muon()})}, set, o)
}

// rate returns the factor on a parameter's learning rate.
func (m *Model) rate(name string) float64 {
	switch path.Base(name) {
	case meanName, biasName:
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
	examples    int
	limited     []limited
	finished    bool
	settled     bool
	adam        *nn.Adam
	graphs      model.Cache[phase, *model.Training]
}

// phase says which graph a step needs.
type phase struct {
	batch   int
	settled bool
}

func (l *learner) Step(b *datasets.Batch, at train.Clock) (loss float64, err error) {
	l.Lock()
	defer l.Unlock()
	if !l.settled && at.Progress() >= l.config.Cut {
		l.settled = true
		l.settle()
	}
	l.finished = at.Step+1 == at.Steps
	loss, err = model.Step(&l.graphs, phase{b.Size, l.settled}, l.graph, b, at, l.adam)
	if err == nil && !l.settled {
		for _, layer := range l.limited {
			layer.steer(l.config.Cut * float64(at.Steps))
		}
	}
	return loss, err
}

func (l *learner) graph(p phase) (*model.Training, error) {
	return model.NewTraining(l.store, p.batch, l.config.Input.Shape, l.loss(l.examples, p.settled))
}

// Score measures the network that is being trained. Until the cut, that still leans on the gates that will be closed.
func (l *learner) Score(ctx context.Context, set *datasets.Set) (float64, error) {
	if l.settled || l.finished {
		return l.Evaluate(ctx, set)
	}
	return evaluate(ctx, l.network(expected), set)
}

func (l *learner) State() []train.Tensor { return model.State(l.store, l.adam) }

func (l *learner) Settings() any { return l.config }
