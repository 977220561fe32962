package vm

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
)

// Machine is a [gorgonia.VM]. It must not be used by two goroutines at once.
type Machine struct {
	graph   *gorgonia.ExprGraph
	options options
	program *program
}

var _ gorgonia.VM = (*Machine)(nil)

// Option configures a [Machine].
type Option func(*options)

type options struct {
	keep         []*gorgonia.Node
	narrow       bool // Keep was given
	eval         bool
	movingSlices bool // the bounds of a stock slice have been changed between runs
}

// Keep names the only nodes whose Value is wanted after a run, besides the gradients of
// inputs and the nodes given to [gorgonia.Read]. The machine then skips whatever those do not
// need and keeps the rest in cache, which is faster. Without it, every node of the forward pass keeps its value.
func Keep(nodes ...*gorgonia.Node) Option {
	return func(o *options) { o.keep, o.narrow = append(o.keep, nodes...), true }
}

// EvalMode turns training off in the stock ops that have such a mode, such as dropout and batch normalisation.
func EvalMode() Option { return func(o *options) { o.eval = true } }

// New plans g, which must be complete: call [gorgonia.Grad] first.
func New(g *gorgonia.ExprGraph, opts ...Option) (*Machine, error) {
	if g == nil {
		return nil, errors.New("vm: the graph is nil")
	}
	if _, err := kernel.Active(); err != nil {
		return nil, fmt.Errorf("vm: %w", err)
	}
	m := &Machine{graph: g}
	for _, set := range opts {
		set(&m.options)
	}
	// Only once: batch normalisation forgets its statistics when it is told to train.
	for _, n := range g.AllNodes() {
		if modal, ok := n.Op().(gorgonia.TrainModeOp); ok {
			if err := modal.SetTraining(!m.options.eval); err != nil {
				return nil, fmt.Errorf("vm: %s: %w", describe(n), err)
			}
		}
	}
	var err error
	if m.program, err = compile(g, m.options); err != nil {
		return nil, err
	}
	return m, nil
}

var errClosed = errors.New("vm: the machine is closed")

// RunAll computes the graph from the values that its inputs have now. Afterwards a node's Value
// and an input's Grad are the machine's own memory, which the next run overwrites.
// Gradients are those of this run alone: they do not add up across runs.
func (m *Machine) RunAll() error {
	if m.program == nil {
		return errClosed
	}
	if m.program.slicesMoved() {
		m.options.movingSlices = true
		p, err := compile(m.graph, m.options)
		if err != nil {
			return err
		}
		m.program = p
	}
	if err := m.program.run(m.program.plan.Run); err != nil {
		return err
	}
	return m.program.publish()
}

// Reset does nothing: a Machine needs no reset between runs.
func (m *Machine) Reset() {}

// Close ends the machine. The values of its last run stay readable.
func (m *Machine) Close() error {
	m.program = nil
	return nil
}

// Fallbacks returns the nodes that run through their op's Do method, one at a time and with allocations.
func (m *Machine) Fallbacks() gorgonia.Nodes {
	if m.program == nil {
		return nil
	}
	return slices.Clone(m.program.fallbacks)
}

// FirstNaN runs the graph again, keeping every value, and returns the first node that holds a NaN
// or an infinity, or nil if there is none. That is an input, or a node whose own inputs are finite.
// The values that the last RunAll left are not disturbed.
func (m *Machine) FirstNaN() (*gorgonia.Node, error) {
	if m.program == nil {
		return nil, errClosed
	}
	all := m.options
	Keep(m.program.nodes...)(&all)
	p, err := compile(m.graph, all)
	if err != nil {
		return nil, err
	}
	if err := p.run(p.plan.Run); err != nil {
		return nil, err
	}
	for _, n := range p.nodes {
		if isFloat(n) && slices.ContainsFunc(p.arrays[n].Value.Data(), func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }) {
			return n, nil
		}
	}
	return nil, nil
}

// Timing is the time that one kind of kernel call takes in a run, summed over the threads.
type Timing struct {
	Kernel string
	Time   time.Duration
}

// Profile runs the graph the given number of times, and returns where a run's time goes, the most first.
func (m *Machine) Profile(runs int) ([]Timing, error) {
	if m.program == nil {
		return nil, errClosed
	}
	spent := map[string]time.Duration{}
	for range runs {
		if err := m.program.run(func() error { return m.program.plan.Profile(spent) }); err != nil {
			return nil, err
		}
	}
	var timings []Timing
	for _, key := range slices.Sorted(maps.Keys(spent)) {
		timings = append(timings, Timing{key, spent[key] / time.Duration(runs)})
	}
	slices.SortStableFunc(timings, func(a, b Timing) int { return int(b.Time - a.Time) })
	return timings, nil
}

// describe names a node and its shape for an error.
func describe(n *gorgonia.Node) string { return n.Name() + " " + op.Format(n.Shape()) }
