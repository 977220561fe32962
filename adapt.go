package apcn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/x/apcn/internal/model"
)

// Adapt returns a new model for another configuration, to fine-tune on other data or for another task.
// It starts from a copy of each of m's parameters that still fits by name and shape, and it is an error
// if none does. When the classes differ, in name or order, the scope "task" starts afresh.
//
//	c := parser.Config()
//	c.Classes = set.Classes()
//	classifier, err := parser.Adapt(c)
//	history, err := classifier.Fit(ctx, set, train.Options{Epochs: 5, Freeze: []string{"level*/state"}})
func (m *Model) Adapt(c Config) (*Model, error) {
	adapted, err := New(c)
	if err != nil {
		return nil, err
	}
	m.weights.RLock()
	defer m.weights.RUnlock()
	sameTask := slices.Equal(c.Classes, m.config.Classes)
	err = model.Carry(adapted.store, m.store, func(name string) bool { return !sameTask && strings.HasPrefix(name, "task/") })
	if err != nil {
		return nil, fmt.Errorf("apcn: %w", err)
	}
	return adapted, nil
}
