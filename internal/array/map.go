package array

import (
	"slices"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/plan"
)

// Map applies a formula with one output. The arguments are its inputs, all of the first one's
// size, and then its settings, which are scalars.
func Map(f kernel.Formula, args ...Array) Array { return MapAll(f, args...)[0] }

// MapAll is [Map] for a formula with any number of outputs.
func MapAll(f kernel.Formula, args ...Array) []Array {
	if f == kernel.Add {
		return []Array{add(args[0], args[1])}
	}
	sig, a := f.Signature(), args[0]
	inputs := len(sig.Inputs)
	outs := a.Builder.Add(plan.Step{
		Key: key(sig.Name, a.Shape), Rows: rowsOf(a.Shape), Cost: passCost(a.Size()) * inputs,
		In: values(args[:inputs]...), Shared: values(args[inputs:]...),
		Out: slices.Repeat([]int{a.Size()}, len(sig.Outputs)),
		Run: func(t *plan.Task) {
			var views [8]kernel.View
			for i, in := range t.In {
				views[i].Data = in
			}
			for i, out := range t.Out {
				views[inputs+i].Data = out
			}
			var buffer [8]float32
			f.Map(1, len(t.Out[0]), settings(buffer[:0], t.Shared), views[:inputs+len(t.Out)]...)
		},
	})
	results := make([]Array, len(outs))
	for i, v := range outs {
		results[i] = Array{a.Builder, v, a.Shape}
	}
	return results
}

func settings(list []float32, scalars [][]float32) []float32 {
	for _, s := range scalars {
		list = append(list, s[0])
	}
	return list
}

func add(a, b Array) Array {
	return a.emit(a.Shape, plan.Step{
		Key: key("Add", a.Shape), In: values(a, b), Adds: true,
		Run: func(t *plan.Task) {
			sum, out := kernel.Flat(t.In[0]), kernel.Flat(t.Out[0])
			for _, term := range t.In[1:] {
				kernel.Add.Map(1, len(term), nil, sum, kernel.Flat(term), out)
				sum = out
			}
		},
	})
}

// Affine returns scale·a + shift.
func (a Array) Affine(scale, shift float32) Array {
	return Map(kernel.Affine, a, a.Constant(scale), a.Constant(shift))
}

// Copy returns a in memory that it shares with no other array. Copies with equal owners are one array.
func (a Array) Copy(owner int64) Array {
	return a.emit(a.Shape, plan.Step{Key: key("Copy", owner), In: values(a), Run: func(t *plan.Task) { copy(t.Out[0], t.In[0]) }})
}

// StepRadix is the base of the two digits that count a run's steps; each fits a float32 exactly.
const StepRadix = 1 << 24

// Noise draws an array from the stream that seed and step, of shape (2), name.
func Noise(f kernel.Formula, step Array, seed uint64, shape []int) Array {
	width := Size(shape) / rowsOf(shape)
	return step.emit(shape, plan.Step{
		Key: key(f.String(), shape, seed), Shared: values(step), Cost: 100 + 2*Size(shape),
		Run: func(t *plan.Task) {
			digits := t.Shared[0]
			f.Draw(t.Out[0], kernel.Fold(seed, uint64(digits[0])*StepRadix+uint64(digits[1])), t.Lo*width)
		},
	})
}
