package apcn

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"

	"gorgonia.org/gorgonia"

	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/bayes"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

// Sparse joins the two papers: the decoders of the canvas are SB-LWTA layers, which learn the weights that they can omit.
type Sparse struct {
	// KL is the factor on the KL terms of the weights and gates. A larger one keeps fewer weights.
	KL float64 `json:"kl"`
}

const (
	sparseUnits = 2
	// sparseCut is the share of a run after which the gates stay as they are, open if they reach the threshold.
	sparseCut, sparseThreshold = 0.6, 0.5
)

// The names under which an [sblwta.Layer] keeps its weights, and the logits of their gates.
const meanName, gateName = "mean", "gate"

// posteriorRates holds the parameters of such a layer that are neither weights nor biases, with the factors on their learning rates.
var posteriorRates = map[string]float64{gateName: 30, "log_a": 30, "log_b": 30, "log_sigma": 10}

// validate reports why a configuration cannot be sparse in this way. Any can if c is nil.
func (c *Sparse) validate(config Config) error {
	switch canvas := config.Network.Canvas; {
	case c == nil:
	case canvas == nil || config.Baseline != nil:
		return errors.New("Sparse is set, but the model has no Canvas, whose decoders it would prune")
	case !(c.KL > 0 && c.KL < math.MaxFloat32):
		return fmt.Errorf("Sparse.KL is %v, want a positive number", c.KL)
	case slices.ContainsFunc(slices.Concat(canvas.Part, canvas.Whole), func(width int) bool { return width%sparseUnits != 0 }):
		return fmt.Errorf("Canvas.Part is %v and Canvas.Whole %v, but Sparse needs widths that divide into blocks of %d units", canvas.Part, canvas.Whole, sparseUnits)
	}
	return nil
}

// useSparse makes a pass build its layers with p.
func useSparse(pass *build.Pass, p *sblwta.Pass) {
	p.Contrast, p.Threshold = 8, sparseThreshold
	pass.Layers = func(s *nn.Scope, units int, hidden bool, inputs ...*gorgonia.Node) *gorgonia.Node {
		x := s.Concat(1, inputs...)
		if hidden {
			return sblwta.Layer{Blocks: units / sparseUnits, Units: sparseUnits, Activation: packed.LWTA}.Apply(s, p, x)
		}
		return s.Scale(sblwta.Output(units).Apply(s, p, x), 0.25) // so that the first strokes are faint
	}
}

// predict sets a pass up for evaluation. It does nothing if c is nil.
func (c *Sparse) predict(pass *build.Pass) {
	if c != nil {
		useSparse(pass, &sblwta.Pass{})
	}
}

// learn sets a pass up for training on so many examples, and returns the function that adds its KL terms to the loss.
func (c *Sparse) learn(g *model.Training, pass *build.Pass, examples int, settled bool) func(loss *gorgonia.Node) *gorgonia.Node {
	if c == nil {
		return func(loss *gorgonia.Node) *gorgonia.Node { return loss }
	}
	p := &sblwta.Pass{
		Temperature: g.Scheduled("temperature", train.Linear(1, 0.5)),
		ELBO:        &bayes.ELBO{Examples: examples, Weight: g.Scheduled("kl", train.Ramp(0, 1, 0, 0.2))},
		Prior:       sblwta.Prior{Weights: c.KL, Gates: c.KL, ByGate: true},
		Settled:     settled,
	}
	useSparse(pass, p)
	return func(loss *gorgonia.Node) *gorgonia.Node { return p.ELBO.Loss(g.Scope, g.Scope.Reshape(loss, 1)) }
}

// Weights returns the number of weights and biases that the model uses. It leaves out those that a [Sparse] model omits.
func (m *Model) Weights() (count int) {
	m.weights.RLock()
	defer m.weights.RUnlock()
	for _, p := range m.store.Params() {
		switch layer, name := path.Split(p.Name); {
		case name == meanName:
			gates, _ := m.store.Lookup(layer + gateName)
			for _, logit := range gates.Data {
				if 1/(1+math.Exp(-float64(logit))) >= sparseThreshold {
					count += len(p.Data) / len(gates.Data)
				}
			}
		case posteriorRates[name] == 0:
			count += len(p.Data)
		}
	}
	return count
}
