package sblwta

import (
	"errors"
	"fmt"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/bayes"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/nn"
)

// Model is a Bayesian classifier with its posterior. Its methods may be called from many goroutines;
// during [Model.Fit] they see the posterior between two steps.
type Model struct {
	config  Config
	store   *nn.Store
	weights sync.RWMutex
}

// New returns an untrained model.
func New(c Config) (*Model, error) { return assemble(c, nn.NewStore(c.Seed)) }

func assemble(c Config, store *nn.Store) (*Model, error) {
	if err := c.validate(); err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	c, err := model.Clone(c)
	if err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	m := &Model{config: c, store: store}
	if err := model.Declare(store, c.Input.Shape, m.loss(1, false, false)); err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	// What cannot be packed is refused now, not after training.
	n := m.Network()
	if err := errors.Join(n.Validate(), m.checkGrids()); err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	if c.MaxBytes > 0 {
		if _, err := emptied(n, c.MaxBytes); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Config returns a copy of the model's configuration.
func (m *Model) Config() Config {
	c, _ := model.Clone(m.config) // it was cloned once already
	return c
}

// Params returns the store that holds the posterior, for graphs of your own.
func (m *Model) Params() *nn.Store { return m.store }

// loss returns the builder of the training objective, for a training set of the given size.
// With narrow, it leaves out the blocks that are closed.
func (m *Model) loss(examples int, settled, narrow bool) func(*model.Training) *gorgonia.Node {
	return func(g *model.Training) *gorgonia.Node {
		s, c := g.Scope, m.config
		pass := &Pass{
			Temperature: g.Scheduled("temperature", c.Temperature),
			ELBO:        &bayes.ELBO{Examples: examples, Weight: g.Scheduled("kl", c.KL)},
			Prior:       c.Prior, Contrast: c.Contrast, Threshold: c.Threshold, Settled: settled,
		}
		if c.MaxBytes > 0 {
			factor := s.Exp(s.Slice(s.Stop(s.Param(factorName, nil, 2)), 0, 0, 1))
			pass.ELBO.Weight = s.Mul(pass.ELBO.Weight, s.Reshape(factor))
		}
		apply := c.Layers.Apply
		if narrow {
			apply = m.applyOpen
		}
		loss := pass.ELBO.Loss(s, s.CrossEntropy(apply(s, pass, g.Images.Node), g.Labels.Node))
		if settled {
			return loss
		}
		return s.Add(loss, m.charges(s)...)
	}
}

var format = model.Format{Name: "sblwta", Version: 1}

// Save writes the whole posterior to a safetensors file, with the configuration, for further
// training or analysis. The file is replaced whole or not at all. For deployment, see [Model.Pack].
func (m *Model) Save(path string) error {
	m.weights.RLock()
	defer m.weights.RUnlock()
	return format.Save(path, m.store, m.config)
}

// Open reads a model that [Model.Save] wrote.
func Open(path string) (*Model, error) { return model.Open(path, Load) }

// Load is [Open] for the bytes of a file.
func Load(file []byte) (*Model, error) {
	var c Config
	store, err := format.Decode(file, &c)
	if err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	return assemble(c, store.WithSeed(c.Seed))
}
