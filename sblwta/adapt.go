package sblwta

import (
	"fmt"
	"path"
	"slices"

	"github.com/x/apcn/internal/model"
)

// Adapt returns a new model for another configuration, to fine-tune on other data. It starts from a copy of
// each of m's layers whose weights still fit, and it is an error if none does. Gates that are settled stay so.
// When the classes differ, in name or order, the output layer starts afresh.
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
	m.weights.RLock()
	defer m.weights.RUnlock()
	err = model.Carry(adapted.store, m.store, func(name string) bool {
		// The old gates would close kernels that are yet to learn anything.
		layer := path.Dir(name)
		return slices.Contains(heads, layer) || !model.Fits(adapted.store, m.store, path.Join(layer, meanName))
	})
	if err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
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
