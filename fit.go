package apcn

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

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
		o.Rate = train.WarmupDecay(2.5e-3, 0.05)
	}
	if o.Metric == "" {
		o.Metric = map[bool]string{false: "mse", true: "error"}[m.classifies()]
	}
	adam := &nn.Adam{Clip: m.config.Clip, Beta2: 0.99, Scale: m.rate}
	return train.Run(ctx, &learner{Model: m, Locker: &m.weights, Trainer: model.Trainer{Store: m.store, Adam: adam}}, set, o)
}

// rate returns the factor on a parameter's learning rate.
func (m *Model) rate(name string) float64 {
	switch {
	case strings.HasSuffix(name, "/baseline"):
		return 100 // returns are sums over many pixels, far larger than any weight
	case strings.Contains(name, "/where/"), strings.Contains(name, "/offset"):
		return m.config.PolicyRate
	}
	return 1
}

// learner is a model during one call of Fit.
type learner struct {
	*Model
	sync.Locker // of the weights, which train.Run holds while it restores them
	model.Trainer
}

func (l *learner) Step(b *datasets.Batch, at train.Clock) (loss float64, err error) {
	l.Lock()
	defer l.Unlock()
	return l.Update(b, at, l.loss)
}

func (l *learner) Score(ctx context.Context, set *datasets.Set) (float64, error) {
	return l.Evaluate(ctx, set)
}

func (l *learner) Settings() any { return l.config }
