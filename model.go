package apcn

import (
	"fmt"
	"sync"

	"gorgonia.org/gorgonia"

	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
)

// Model is an APCN with its weights. Its methods may be called from many goroutines;
// during [Model.Fit] they see the weights between two steps.
type Model struct {
	config   Config
	store    *nn.Store
	weights  sync.RWMutex
	readers  model.Cache[request, *reader]
	memories model.Cache[int, *[][]float32] // see relay
}

// New returns an untrained model.
func New(c Config) (*Model, error) { return assemble(c, nn.NewStore(c.Seed)) }

// assemble builds a graph with every layer, which makes the parameters or checks those that the store has.
func assemble(c Config, store *nn.Store) (*Model, error) {
	if err := c.validate(); err != nil {
		return nil, fmt.Errorf("apcn: %w", err)
	}
	c, err := model.Clone(c)
	if err != nil {
		return nil, fmt.Errorf("apcn: %w", err)
	}
	m := &Model{config: c, store: store}
	if err := model.Declare(store, c.Input.Shape, func(g *model.Training) *gorgonia.Node { return m.loss(g, 1, false) }); err != nil {
		return nil, fmt.Errorf("apcn: %w", err)
	}
	return m, nil
}

// Config returns a copy of the model's configuration.
func (m *Model) Config() Config {
	c, _ := model.Clone(m.config) // it was cloned once already
	return c
}

// Params returns the store that holds the weights, for graphs of your own.
func (m *Model) Params() *nn.Store { return m.store }

func (m *Model) classifies() bool { return len(m.config.Classes) > 0 }

func (m *Model) task(images, labels *gorgonia.Node) build.Task {
	if m.classifies() {
		return build.Classification{Classes: len(m.config.Classes), Labels: labels}
	}
	return build.Reconstruction{Images: images}
}

// loss adds the training objective to a graph.
// The other arguments matter only to a sparse model.
func (m *Model) loss(g *model.Training, examples int, settled bool) *gorgonia.Node {
	s, c, images, labels := g.Scope, m.config, g.Images.Node, g.Labels.Node
	if c.Baseline != nil {
		task := m.task(images, labels)
		answers, _ := c.Baseline.Apply(s, images, task.Outputs())
		return s.Mean(task.Loss(s, answers))
	}
	pass := build.Pass{
		Noise: g.Scheduled("noise", c.Noise),
		First: glimpse.Anywhere(s.Sub("start"), len(g.Labels.Data), [2]float64{c.Start, c.Start}),
	}
	if c.Network.Estimator == build.LeaveOneOut {
		images, labels, pass.First = rl.Repeat(s, images, build.Rollouts), rl.Repeat(s, labels, build.Rollouts), rl.Repeat(s, pass.First, build.Rollouts)
	}
	withKL := c.Sparse.learn(g, &pass, examples, settled)
	return withKL(c.Network.Losses(s, c.Network.Unroll(s, images, pass), m.task(images, labels)).Total(s, c.Loss))
}

var format = model.Format{Name: "apcn", Version: 1}

// Save writes the model to a safetensors file, with its configuration. The file is replaced whole or not at all.
func (m *Model) Save(path string) error {
	m.weights.RLock()
	defer m.weights.RUnlock()
	return format.Save(path, m.store, m.config)
}

// Open reads a model that [Model.Save] wrote.
func Open(path string) (*Model, error) { return model.Open(path, Load) }

// Load is [Open] for the bytes of a file, such as an embedded one.
func Load(file []byte) (*Model, error) {
	var c Config
	store, err := format.Decode(file, &c)
	if err != nil {
		return nil, fmt.Errorf("apcn: %w", err)
	}
	return assemble(c, store.WithSeed(c.Seed))
}
