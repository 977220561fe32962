package model

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/train"
)

// Trainer is the part of a [train.Learner] that all models share: its state, its frozen parameters and its updates.
type Trainer struct {
	Store *nn.Store
	Adam  *nn.Adam

	frozen []string
	graphs Cache[int, *Training] // by batch size
}

// Update makes one step down the loss that the function adds to a graph, once for each batch size.
// If the loss or a gradient is not finite, it changes nothing and says where that began.
func (t *Trainer) Update(b *datasets.Batch, at train.Clock, add func(*Training) *gorgonia.Node) (loss float64, err error) {
	t.Adam.Rate = at.Rate
	err = t.graphs.With(b.Size, func(batch int) (*Training, error) {
		return NewTraining(t.Store, batch, b.Shape, add, t.frozen...)
	}, func(g *Training) error {
		loss, err = g.Step(b, at, t.Adam)
		return err
	})
	return loss, err
}

// Replan drops the graphs, for a loss that has changed.
func (t *Trainer) Replan() { t.graphs = Cache[int, *Training]{} }

// State returns the store's parameters, and Adam's memory of those that learn.
func (t *Trainer) State() (weights, optimiser []train.Tensor) {
	params := t.Store.Params()
	for _, p := range params {
		weights = append(weights, train.Tensor(p))
	}
	for _, p := range t.Adam.State(slices.DeleteFunc(params, func(p nn.Param) bool { return t.Frozen(p.Name) })) {
		optimiser = append(optimiser, train.Tensor(p))
	}
	return weights, optimiser
}

// Frozen reports whether training must leave the named parameter as it is.
func (t *Trainer) Frozen(name string) bool { return slices.Contains(t.frozen, name) }

// Freeze implements [train.Freezer].
func (t *Trainer) Freeze(patterns []string) error {
	var names, frozen []string
	for _, p := range t.Store.Params() {
		names = append(names, p.Name)
	}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		}
		before := len(frozen)
		for _, name := range names {
			if within(pattern, name) {
				frozen = append(frozen, name)
			}
		}
		if len(frozen) == before {
			return fmt.Errorf("%q matches no scope or parameter; the model has %s", pattern, outline(names))
		}
	}
	slices.Sort(frozen)
	if frozen = slices.Compact(frozen); len(frozen) > 0 && len(frozen) == len(names) {
		return fmt.Errorf("%q leaves nothing to train; the model has %s", patterns, outline(names))
	}
	if !slices.Equal(frozen, t.frozen) {
		t.frozen = frozen
		t.Replan()
	}
	return nil
}

// within reports whether a valid pattern matches a parameter's name, or a scope around it.
func within(pattern, name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if matched, _ := path.Match(path.Clean(pattern), name); matched {
			return true
		}
	}
	return false
}

// outline lists the scopes of some parameters, outer ones first, and the parameters that are in none.
func outline(names []string) string {
	var scopes []string
	for _, name := range names {
		parts := strings.Split(name, "/")
		for depth := range max(1, len(parts)-1) {
			scopes = append(scopes, strings.Join(parts[:depth+1], "/"))
		}
	}
	slices.Sort(scopes)
	return strings.Join(slices.Compact(scopes), ", ")
}
