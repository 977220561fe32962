// Package model holds what the ready-made models share: a cache of planned graphs,
// a training step, and the header of a model file.
package model

import (
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/vm"
)

// Graph is a model's graph for one purpose and one batch size, ready to run.
type Graph struct {
	Scope          *nn.Scope
	Images, Labels nn.Input
	Machine        *vm.Machine
}

// building is held while a graph is built, because Gorgonia has unguarded global state.
var building sync.Mutex

// Build makes g a graph on the store's parameters. The function adds the model's
// nodes, and returns those whose values are wanted.
func (g *Graph) Build(store *nn.Store, batch int, shape prep.Shape, add func() (gorgonia.Nodes, error)) (err error) {
	building.Lock()
	defer building.Unlock()
	g.Scope = store.Bind(nil)
	g.Images, g.Labels = g.Scope.Input("images", batch, shape.Height, shape.Width, shape.Channels), g.Scope.Input("labels", batch)
	keep, err := add()
	if g.Scope.Err() != nil {
		return g.Scope.Err()
	}
	if err != nil {
		return err
	}
	g.Machine, err = vm.New(g.Scope.Graph(), vm.Keep(keep...))
	return err
}

// Run runs the graph on a batch, with the noise of the given step.
func (g *Graph) Run(b *datasets.Batch, step int) error {
	copy(g.Images.Data, b.Images)
	copy(g.Labels.Data, b.Labels)
	g.Scope.SetStep(step)
	return g.Machine.RunAll()
}

// Cache holds graphs that are not in use, so that each caller gets one of its own. Its zero value is empty.
type Cache[K comparable, G any] struct {
	mu   sync.Mutex
	idle []entry[K, G] // the most recently used last
}

type entry[K comparable, G any] struct {
	key   K
	graph G
}

// cacheSize bounds the memory of a model that meets many batch sizes.
const cacheSize = 32

// With calls use with an idle graph for the key, or else with a new one.
func (c *Cache[K, G]) With(key K, build func(K) (G, error), use func(G) error) (err error) {
	e := entry[K, G]{key: key}
	c.mu.Lock()
	i := slices.IndexFunc(c.idle, func(e entry[K, G]) bool { return e.key == key })
	if i >= 0 {
		e = c.idle[i]
		c.idle = slices.Delete(c.idle, i, i+1)
	}
	c.mu.Unlock()
	if i < 0 {
		if e.graph, err = build(key); err != nil {
			return err
		}
	}
	err = use(e.graph)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle = append(c.idle, e); len(c.idle) > cacheSize {
		c.idle = slices.Delete(c.idle, 0, 1)
	}
	return err
}
