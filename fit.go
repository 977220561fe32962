package apcn

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/train"
)

// Fit trains the model from its present weights; see [train.Run] for checkpoints and cancellation.
// The options need only Epochs: batches hold 64 images, and the rate warms up and then falls to 0.
func (m *Model) Fit(ctx context.Context, set *datasets.Set, o train.Options) (*train.History, error) {
	if err := model.CheckData(set, m.config.Input.Shape, m.config.Classes); err != nil {
		return nil, fmt.Errorf("apcn: %w", err)
	}
	o.BatchSize = cmp.Or(o.BatchSize, 64)
	if len(o.Rate) == 0 {
		o.Rate = train.WarmupDecay(map[bool]float64{false: 2.5e-3, true: 4e-3}[m.config.Muon], 0.05)
	}
	if o.Metric == "" {
		o.Metric = map[bool]string{false: "mse", true: "error"}[m.classifies()]
	}
	adam := &nn.Adam{Clip: m.config.Clip, Beta2: 0.99, Scale: m.rate, Muon: m.muon()}
	return train.Run(ctx, &learner{Model: m, Locker: &m.weights, Trainer: model.Trainer{Store: m.store, Adam: adam}, examples: set.Len()}, set, o)
}

// rate returns the factor on a parameter's learning rate.
func (m *Model) rate(name string) float64 {
	switch {
	case strings.HasSuffix(name, "/baseline"):
		return 100 // returns are sums over many pixels, far larger than any weight
	case strings.Contains(name, "/where/"), strings.Contains(name, "/offset"),
		strings.Contains(name, "/action/") && m.config.Network.Canvas != nil: // they then serve nothing but the policy
		return m.config.PolicyRate
	}
	return cmp.Or(posteriorRates[path.Base(name)], 1)
}

// muon says which weights take Muon's steps: the matrices for which that is cheap.
func (m *Model) muon() func(name string) bool {
	chosen := map[string]bool{}
	for _, p := range m.store.Params() {
		cols := p.Shape[len(p.Shape)-1]
		chosen[p.Name] = m.config.Muon && cols <= 256 && min(cols, len(p.Data)/cols) >= 16 && m.rate(p.Name) == 1
	}
	return func(name string) bool { return chosen[name] }
}

// learner is a model during one call of Fit.
type learner struct {
	*Model
	sync.Locker // of the weights, which train.Run holds while it restores them
	model.Trainer
	examples int
	settled  bool
}

func (l *learner) Step(b *datasets.Batch, at train.Clock) (loss float64, err error) {
	l.Lock()
	defer l.Unlock()
	if l.config.Sparse != nil && !l.settled && at.Progress() >= sparseCut {
		l.settled = true
		l.Replan()
	}
	return l.Update(b, at, func(g *model.Training) *gorgonia.Node { return l.loss(g, l.examples, l.settled) })
}

func (l *learner) Score(ctx context.Context, set *datasets.Set) (float64, error) {
	return l.Evaluate(ctx, set)
}

func (l *learner) Settings() any { return l.config }
