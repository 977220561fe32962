package nn

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
)

// Any matches every size in [Scope.Want], and stands for the remaining size in [Scope.Reshape].
const Any = op.Any

// Scope builds nodes in one graph, under a name that prefixes its parameters and its errors.
// Applying a layer twice in one scope shares its parameters.
type Scope struct {
	name string
	b    *binding
}

// binding is what the scopes of one graph share.
type binding struct {
	store   *Store
	graph   *gorgonia.ExprGraph
	params  gorgonia.Nodes
	named   map[string]*gorgonia.Node
	serials map[string]int
	step    Input
	err     error
	failed  *gorgonia.Node
}

// Bind returns the top scope for building g with the store's parameters.
// Bind a graph once; with a nil graph, it makes a new one.
func (st *Store) Bind(g *gorgonia.ExprGraph) *Scope {
	if g == nil {
		g = gorgonia.NewGraph()
	}
	s := &Scope{b: &binding{store: st, graph: g, named: map[string]*gorgonia.Node{}, serials: map[string]int{}}}
	s.b.step = s.leaf(fmt.Sprintf("step#%d", len(g.AllNodes())), make([]float32, 2), []int{2})
	return s
}

// Sub returns the scope called name inside s.
func (s *Scope) Sub(name string) *Scope { return &Scope{path.Join(s.name, name), s.b} }

// Graph returns the graph being built.
func (s *Scope) Graph() *gorgonia.ExprGraph { return s.b.graph }

// Err returns the first error of any scope of the graph.
func (s *Scope) Err() error { return s.b.err }

// Fail records an error, unless there is one already, and returns the placeholder node.
func (s *Scope) Fail(err error) *gorgonia.Node {
	if s.b.err == nil {
		err = cmp.Or(err, errors.New("a builder failed without a cause"))
		if s.b.err = err; s.name != "" {
			s.b.err = fmt.Errorf("%s: %w", s.name, err)
		}
		s.b.failed, _ = op.Failure(s.b.step.Node, s.b.err) // the step is a valid input
	}
	return s.b.failed
}

// Check takes the results of a Gorgonia function, records its error, and returns its node.
func (s *Scope) Check(n *gorgonia.Node, err error) *gorgonia.Node {
	if err == nil && (n == nil || n.Graph() != s.b.graph) {
		err = errors.New("the node is nil, or belongs to another graph")
	}
	if err != nil || s.b.err != nil {
		return s.Fail(err)
	}
	return n
}

// Want reports whether building can go on: there has been no error, and the argument called
// name is a float32 node of the given shape. If not, a builder returns [Scope.Failed].
func (s *Scope) Want(name string, n *gorgonia.Node, shape ...int) bool {
	s.Check(n, op.Want(name, n, shape...))
	return s.b.err == nil
}

// Failed returns the placeholder that builders return after an error.
func (s *Scope) Failed() *gorgonia.Node { return s.Fail(nil) }

// Input is a node that a program feeds by writing to Data before a run.
type Input struct {
	Node *gorgonia.Node
	Data []float32
}

// Input adds an input of the given shape, filled with zeros. With no shape it is a scalar.
func (s *Scope) Input(name string, shape ...int) Input {
	name = path.Join(s.name, name)
	if err := checkShape("input "+name, shape); err != nil {
		return Input{Node: s.Fail(err)}
	}
	return s.leaf(name, kernel.Alloc(array.Size(shape)), shape)
}

func (s *Scope) leaf(name string, data []float32, shape []int) Input {
	if s.b.named[name] != nil {
		return Input{s.Fail(fmt.Errorf("the name %s is taken", name)), data}
	}
	value := op.Wrap(data, shape)
	before := len(s.b.graph.AllNodes())
	n := gorgonia.NewUniqueNode(gorgonia.In(s.b.graph), gorgonia.WithName(name), gorgonia.WithValue(value))
	if len(s.b.graph.AllNodes()) == before {
		return Input{s.Fail(fmt.Errorf("the graph already has an input called %s", name)), data}
	}
	s.b.named[name] = n
	return Input{n, data}
}

// Constant adds a node that repeats the given values until it has the given shape.
func (s *Scope) Constant(shape []int, values ...float32) *gorgonia.Node {
	if s.b.err != nil {
		return s.Failed() // the shape may be the very size that was refused
	}
	c := s.Input(fmt.Sprintf("constant#%d", len(s.b.graph.AllNodes())), shape...)
	if len(values) > 0 && len(c.Data)%len(values) != 0 {
		return s.Fail(fmt.Errorf("Constant: %d values do not repeat to the shape %s", len(values), op.Format(shape)))
	}
	Values(values...)(c.Data, 0)
	return c.Node
}

// Scalar adds a constant with no axes.
func (s *Scope) Scalar(x float64) *gorgonia.Node { return s.Constant(nil, float32(x)) }

// Param returns the node of the parameter called name in this scope, making it if it is new.
func (s *Scope) Param(name string, init Init, shape ...int) *gorgonia.Node {
	if s.b.err != nil {
		return s.Failed()
	}
	name = path.Join(s.name, name)
	p, err := s.b.store.get(name, init, shape)
	if err != nil {
		return s.Fail(err)
	}
	if n := s.b.named[name]; slices.Contains(s.b.params, n) {
		return n
	}
	n := s.leaf(name, p.Data, shape).Node
	s.b.params = append(s.b.params, n)
	return n
}

// Nodes returns the nodes of the parameters that the graph uses in this scope and those inside it.
func (s *Scope) Nodes() (nodes gorgonia.Nodes) {
	for _, n := range s.b.params {
		if name := n.Name(); s.name == "" || len(name) > len(s.name) && name[:len(s.name)+1] == s.name+"/" {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// Grad adds the gradient of a scalar loss by each of the scope's parameters that it reaches,
// and returns those in the form that a [gorgonia.Solver] takes. Call it once for a graph.
func (s *Scope) Grad(loss *gorgonia.Node) ([]gorgonia.ValueGrad, error) {
	if !s.Want("Grad: loss", loss) {
		return nil, s.b.err
	}
	if slices.ContainsFunc(s.b.params, func(n *gorgonia.Node) bool { return n.Deriv() != nil }) {
		return nil, errors.New("Grad: the graph has gradients already; add the losses up and call it once")
	}
	reached := op.Differentiable(loss)
	weights := slices.DeleteFunc(s.Nodes(), func(n *gorgonia.Node) bool { return !reached[n] })
	if len(weights) == 0 {
		return nil, errors.New("Grad: the loss depends on no parameter")
	}
	if _, err := gorgonia.Grad(loss, weights...); err != nil {
		return nil, fmt.Errorf("Grad: %w", err)
	}
	return gorgonia.NodesToValueGrads(weights), nil
}

// Floats returns the elements of a node's value, without copying them, or nil if it has none.
func Floats(n *gorgonia.Node) []float32 {
	if n == nil {
		return nil
	}
	data, _ := op.Floats(n.Value(), Any) // nil says it
	return data
}
