package sblwta

import (
	"fmt"
	"path"
	"slices"

	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/nn"
)

// Adapt returns a new model for another configuration, to fine-tune on other data. It starts from a copy of
// each of m's layers whose weights still fit, and it is an error if none does. Gates that are settled stay so.
// When the classes differ, in name or order, the output layer starts afresh, and the [Gridded] blocks that the old one
// did not read may learn again. The search for the factor that meets [Config.MaxBytes] always starts afresh.
//
//	adapted, err := m.Adapt(m.Config().WithClasses(set.Classes()))
//	history, err := adapted.Fit(ctx, set, train.Options{Epochs: 5, Freeze: []string{"0"}})
func (m *Model) Adapt(c Config) (*Model, error) {
	adapted, err := New(c)
	if err != nil {
		return nil, err
	}
	var heads []string
	if !slices.Equal(c.Classes, m.config.Classes) || len(c.Layers) != len(m.config.Layers) {
		heads = []string{fmt.Sprint(len(c.Layers) - 1), fmt.Sprint(len(m.config.Layers) - 1)}
	}
	// A layer starts afresh as a whole: the old gates would close kernels that are yet to learn anything.
	afresh := func(layer string) bool {
		return slices.Contains(heads, layer) || !model.Fits(adapted.store, m.store, path.Join(layer, meanName))
	}
	m.weights.RLock()
	defer m.weights.RUnlock()
	if err := model.Carry(adapted.store, m.store, func(name string) bool { return afresh(path.Dir(name)) }); err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	for i, l := range c.Layers {
		if afresh(fmt.Sprint(i)) {
			continue
		}
		p, old := adapted.posterior(i), m.posterior(i)
		if !l.gated() { // what a gate switched off must not come back
			old.applyGates(p.mean, p.bias, old.chances(m.config.Threshold))
		}
		if afresh(fmt.Sprint(i + 1)) {
			nn.Values(1)(p.open, 0)
		}
	}
	return adapted, nil
}

// WithClasses returns the configuration for other classes, with an output layer of their number.
func (c Config) WithClasses(classes []string) Config {
	c.Classes, c.Layers = classes, slices.Clone(c.Layers)
	if last := len(c.Layers) - 1; last >= 0 {
		c.Layers[last].Blocks = len(classes)
	}
	return c
}
