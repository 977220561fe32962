package op

import (
	"fmt"
	"slices"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/kernel"
)

// Map applies a formula with one output. The arguments are its inputs, which are broadcast
// against each other, and then those of its settings that are scalar nodes. Its other settings are constants.
func Map(f kernel.Formula, args []*Node, constants ...float32) (*Node, error) {
	sig := f.Signature()
	inputs := len(sig.Inputs)
	shape, err := commonShape(sig, args[:inputs])
	if err != nil {
		return nil, err
	}
	for i, n := range args[inputs:] {
		if err := Want(sig.Name+": "+sig.Settings[i], n); err != nil {
			return nil, err
		}
	}
	// spread returns all the formula's arguments, at full size.
	spread := func(in []array.Array) []array.Array {
		all := slices.Clone(in)
		for i := range inputs {
			all[i] = in[i].Broadcast(shape)
		}
		for _, c := range constants {
			all = append(all, in[0].Constant(c))
		}
		return all
	}
	o := Op{
		name: fmt.Sprint(sig.Name, constants), shape: shape,
		forward: func(in []array.Array) array.Array { return array.Map(f, spread(in)...) },
	}
	if f == kernel.Add {
		o.gradients = 2
		o.backward = func(i int, in []array.Array, _, dy array.Array) array.Array { return dy.SumTo(in[i].Shape) }
	} else if grad, ok := gradientOf(f); ok {
		o.gradients = len(grad.Signature().Outputs)
		o.backward = func(i int, in []array.Array, y, dy array.Array) array.Array {
			names := slices.Concat(sig.Inputs, sig.Settings, sig.Outputs, []string{"d" + sig.Outputs[0]})
			return byName(grad, names, append(spread(in), y, dy))[i].SumTo(in[i].Shape)
		}
	}
	return o.apply(args...)
}

func gradientOf(f kernel.Formula) (kernel.Formula, bool) {
	for g := range kernel.Formulas() {
		if g.String() == f.String()+"Grad" {
			return g, true
		}
	}
	return 0, false
}

// byName applies f to those of the named arrays that its declaration asks for.
func byName(f kernel.Formula, names []string, arrays []array.Array) []array.Array {
	var args []array.Array
	for _, name := range slices.Concat(f.Signature().Inputs, f.Signature().Settings) {
		args = append(args, arrays[slices.Index(names, name)])
	}
	return array.MapAll(f, args...)
}

// commonShape returns the shape that the inputs broadcast to. Each is a scalar or has all the
// axes, so that a column and a vector are never taken for a matrix by mistake.
func commonShape(sig *kernel.Signature, inputs []*Node) (shape []int, err error) {
	for i, n := range inputs {
		name := sig.Name + ": " + sig.Inputs[i]
		if err := Float(name, n); err != nil {
			return nil, err
		}
		have := n.Shape()
		if len(shape) == 0 {
			shape = have
		}
		grown := slices.Clone(shape)
		for axis, size := range have {
			if len(have) != len(shape) || size != shape[axis] && size != 1 && shape[axis] != 1 {
				return nil, fmt.Errorf("%s has shape %s, want %s", name, Format(have), Format(shape))
			}
			grown[axis] = max(size, shape[axis])
		}
		shape = grown
	}
	return shape, nil
}

// Noise draws from the stream that seed and the step, of shape (2), name.
func Noise(f kernel.Formula, step *Node, seed uint64, shape []int) (*Node, error) {
	if err := Positive(f.String()+": shape", shape...); err != nil {
		return nil, err
	}
	shape = slices.Clone(shape)
	return Op{
		name: fmt.Sprintf("%v[%x]", f, seed), shape: shape,
		forward: func(in []array.Array) array.Array { return array.Noise(f, in[0], seed, shape) },
	}.apply(step)
}

// Reciprocal returns 1/x for a scalar that must be positive when the graph runs. It has no gradient.
func Reciprocal(name string, x *Node) (*Node, error) {
	if err := Want(name, x); err != nil {
		return nil, err
	}
	return Op{name: "1/" + name, forward: func(in []array.Array) array.Array { return in[0].Reciprocal(name) }}.apply(x)
}
