package vm

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/internal/plan"
)

// fallback lowers n to a step that calls its op's Do. These steps run in the order that their nodes
// were made, because an op may leave state for its gradient, as batch normalisation does.
func (p *program) fallback(n *gorgonia.Node, in []array.Array) array.Array {
	p.fallbacks = append(p.fallbacks, n)
	args := op.Children(n)
	s := plan.Step{
		Key: fmt.Sprintf("Do %v #%d", n.Op(), n.ID()), Rows: 1, Out: []int{array.Size(storedShape(n))},
		Run: func(t *plan.Task) {
			if err := p.do(n, args, t); err != nil {
				t.Err = fmt.Errorf("%s: %w", describe(n), err)
			}
		},
	}
	for _, a := range in {
		s.Shared = append(s.Shared, a.Value)
	}
	if p.lastFallback != nil {
		s.Shared = append(s.Shared, p.lastFallback)
	}
	p.lastFallback = p.builder.Add(s)[0]
	return array.Array{Builder: &p.builder, Value: p.lastFallback}
}

func (p *program) do(n *gorgonia.Node, args []*gorgonia.Node, t *plan.Task) (err error) {
	defer func() {
		// The op may be on a helper's goroutine, where no caller could recover.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the op panicked: %v", cause)
		}
	}()
	values := make([]gorgonia.Value, len(args))
	for i, arg := range args {
		if isFloat(arg) {
			values[i] = op.Wrap(slices.Clone(t.Shared[i]), arg.Shape()) // some ops write to their inputs
		} else if values[i] = p.boxes[arg]; values[i] == nil {
			return fmt.Errorf("its input %s has no value", describe(arg))
		}
	}
	v, err := n.Op().Do(values...)
	if err != nil {
		return err
	}
	if !isFloat(n) {
		p.boxes[n] = v
		return nil
	}
	data, err := op.Floats(v, len(t.Out[0]))
	if err != nil {
		return fmt.Errorf("the op's result: %w", err)
	}
	copy(t.Out[0], data)
	return nil
}
