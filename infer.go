package apcn

import (
	"context"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/nn"
)

// request says which graph a call needs.
type request struct {
	batch int
	tree  bool // keep every step, and not only the answer
	// With imagine, the top level goes blind from step seen on. With swap as well,
	// the two images of the batch exchange their top-level vectors at that step.
	imagine, swap bool
	seen          int
}

// reader is a graph that runs the model without exploration noise.
type reader struct {
	model.Graph
	request
	trace   build.Trace
	answers map[*build.Step]*gorgonia.Node // after each glimpse, for a tree
	answer  *gorgonia.Node                 // the final pixels or class probabilities
}

func (m *Model) newReader(r request) (*reader, error) {
	g := &reader{request: r, answers: map[*build.Step]*gorgonia.Node{}}
	return g, g.Build(m.store, r.batch, m.config.Input.Shape, func() (keep gorgonia.Nodes, _ error) {
		s, net, outputs := g.Scope, m.config.Network, m.task(&g.Graph).Outputs()
		if m.config.Baseline != nil {
			g.answer, g.trace = m.config.Baseline.Apply(s, g.Images.Node, outputs)
		} else {
			g.trace = net.Unroll(s, g.Images.Node, r.pass(s))
			for _, step := range g.trace.Glimpses() {
				if g.answer = net.Answer(s, step, outputs); r.tree && !m.classifies() {
					g.answers[step], keep = g.answer, append(keep, g.answer)
				}
			}
		}
		if m.classifies() {
			g.answer = s.Softmax(g.answer, 1)
		}
		if r.tree {
			keep = append(keep, shown(g.trace)...)
		}
		return append(keep, g.answer), nil
	})
}

func (r request) pass(s *nn.Scope) (pass build.Pass) {
	if r.imagine {
		pass.Blind = func(step int) bool { return step >= r.seen }
	}
	if r.swap {
		exchange := func(x *gorgonia.Node) *gorgonia.Node { return s.Concat(0, s.Slice(x, 0, 1, 2), s.Slice(x, 0, 0, 1)) }
		pass.Edit = func(step int, v build.Vectors) build.Vectors {
			if step != r.seen {
				return v
			}
			return build.Vectors{State: exchange(v.State), Action: exchange(v.Action)}
		}
	}
	return pass
}

// read runs the requested graph on a batch, and lets use take its values. The step
// selects the locations of a model that looks at random.
func (m *Model) read(r request, b *datasets.Batch, step int, use func(*reader)) error {
	r.batch = b.Size
	err := m.readers.With(r, m.newReader, func(g *reader) error {
		m.weights.RLock()
		defer m.weights.RUnlock()
		if err := g.Run(b, step); err != nil {
			return err
		}
		use(g)
		return nil
	})
	if err != nil {
		return fmt.Errorf("apcn: %w", err)
	}
	return nil
}

// Evaluate returns the mean squared error for each pixel and channel of the reconstructions of a set or,
// for a classifier, the percentage of wrong answers. There is no exploration noise, and the initial glimpse is at the centre.
func (m *Model) Evaluate(ctx context.Context, set *datasets.Set) (float64, error) {
	if err := model.CheckData(set, m.config.Input.Shape, m.config.Classes); err != nil {
		return 0, fmt.Errorf("apcn: %w", err)
	}
	var total float64
	err := model.EachBatch(ctx, set, func(b *datasets.Batch, first int) error {
		return m.read(request{}, b, first, func(g *reader) { total += m.score(b, nn.Floats(g.answer)) })
	})
	return total / float64(set.Len()), err
}

// score returns the sum of Evaluate's figure over a batch.
func (m *Model) score(b *datasets.Batch, answers []float32) (sum float64) {
	if m.classifies() {
		return 100 * float64(model.Mistakes(answers, b.Labels))
	}
	for i, want := range b.Images {
		miss := float64(answers[i] - want)
		sum += miss * miss
	}
	return sum / float64(b.Shape.Size())
}

// Answers runs the model on inputs of shape (N, H, W, C), which are already as [Config.Input]
// describes. It appends to dst their reconstructions, of the same shape, or their class probabilities, (N, classes).
func (m *Model) Answers(dst, inputs []float32) ([]float32, error) {
	shape := m.config.Input.Shape
	if err := model.CheckInputs(inputs, shape); err != nil {
		return dst, fmt.Errorf("apcn: %w", err)
	}
	first := 0
	for chunk := range slices.Chunk(inputs, model.BatchSize*shape.Size()) {
		b := datasets.Batch{Size: len(chunk) / shape.Size(), Images: chunk}
		if err := m.read(request{}, &b, first, func(g *reader) { dst = append(dst, nn.Floats(g.answer)...) }); err != nil {
			return dst, err
		}
		first += b.Size
	}
	return dst, nil
}
