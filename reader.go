package apcn

import (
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
	stage stage
	tree  bool // keep every step, and not only the answer
	// With imagine, the top level goes blind from step seen on. With swap as well,
	// the two images of the batch exchange their top-level memories at that step.
	imagine, swap bool
	seen          int
}

// reader is a graph that runs the model without exploration noise.
type reader struct {
	model.Graph
	request
	trace   build.Trace
	answers map[*build.Step]*gorgonia.Node // after each glimpse, for a tree
	answer  *gorgonia.Node                 // the final pixels or class probabilities, unless the stage comes before them
	memory  []nn.Input                     // what the stage takes over from the one before
}

func (m *Model) newReader(r request) (*reader, error) {
	g := &reader{request: r, answers: map[*build.Step]*gorgonia.Node{}}
	return g, g.Build(m.store, r.batch, m.config.Input.Shape, func() (keep gorgonia.Nodes, _ error) {
		s, net, task := g.Scope, r.network(m.Config().Network), m.task(g.Images.Node, g.Labels.Node)
		pass := g.pass()
		m.config.Sparse.predict(&pass)
		if m.config.Baseline != nil {
			g.answer, g.trace = m.config.Baseline.Apply(s, g.Images.Node, task.Outputs())
		} else {
			g.trace = net.Unroll(s, g.Images.Node, pass)
			keep = g.conclude(net, task)
		}
		if m.classifies() && g.answer != nil {
			g.answer = s.Softmax(g.answer, 1)
		}
		if r.tree {
			keep = append(keep, shown(g.trace)...)
		}
		return slices.DeleteFunc(append(keep, g.answer), func(n *gorgonia.Node) bool { return n == nil }), nil
	})
}

// network returns the part of a network, which it may change, that the request runs.
func (r request) network(n build.Network) build.Network {
	if r.stage != whole {
		n.Levels[0].Steps = 1
	} else if n.Canvas != nil {
		n.Canvas.Halt = 0 // an experiment takes every step
	}
	return n
}

// conclude adds the answers that the request wants, and returns the other nodes whose values it needs.
func (g *reader) conclude(net build.Network, task build.Task) (keep gorgonia.Nodes) {
	switch g.stage {
	case ending:
		g.trace = build.Trace{Last: g.takeOver(g.trace.Last)}
		fallthrough
	case whole:
		g.answer = net.Final(g.Scope, g.trace, task)
	case opening, onward:
		keep = append(keep, g.trace.Unfinished)
		for _, n := range g.trace.Last.Nodes() {
			keep = append(keep, *n)
		}
	}
	if g.stage == onward {
		g.trace.First = nil
	}
	if _, draws := task.(build.Reconstruction); draws && g.tree {
		for _, step := range g.trace.Glimpses() {
			g.answers[step] = net.Answer(g.Scope, step, task)
			keep = append(keep, g.answers[step])
		}
	}
	return keep
}

func (g *reader) pass() (pass build.Pass) {
	s := g.Scope
	if g.imagine {
		pass.Blind = func(step int) bool { return step >= g.seen }
	}
	pass.Edit = func(step int, m build.Memory) build.Memory {
		if g.stage == onward {
			return g.takeOver(m)
		}
		if g.swap && step == g.seen {
			for _, n := range m.Nodes() {
				*n = s.Concat(0, s.Slice(*n, 0, 1, 2), s.Slice(*n, 0, 0, 1))
			}
		}
		return m
	}
	return pass
}

// row returns the values of a node for one row of the batch.
func (g *reader) row(n *gorgonia.Node, i int) []float32 { return row(nn.Floats(n), g.batch, i) }

func row(all []float32, rows, i int) []float32 {
	width := len(all) / rows
	return all[i*width:][:width]
}

// read runs the model on a batch, and calls use for each image with a graph that has run and the image's row in it.
// A model that halts does so once for each stage. The step selects the locations of a model that looks at random.
func (m *Model) read(r request, b *datasets.Batch, step int, use func(g *reader, row, image int)) (err error) {
	m.weights.RLock()
	defer m.weights.RUnlock()
	if r.batch = b.Size; m.halts() && !r.imagine {
		err = m.readInStages(r, b, use)
	} else {
		err = m.readers.With(r, m.newReader, func(g *reader) error {
			err := g.Run(b, step)
			for i := 0; err == nil && i < b.Size; i++ {
				use(g, i, i)
			}
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("apcn: %w", err)
	}
	return nil
}
