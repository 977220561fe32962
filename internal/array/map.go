package array

import (
	"fmt"
	"math"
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
	return MapBlocks(f, args[0].Shape, slices.Repeat([]int{1}, len(f.Signature().Outputs)), args...)
}

// MapBlocks applies a formula to operands of the given shape, of which an array may hold several
// side by side along its last axis. Each entry of outputs is the number of operands in one result.
func MapBlocks(f kernel.Formula, shape, outputs []int, args ...Array) []Array {
	sig, size := f.Signature(), Size(shape)
	inputs := args[:len(args)-len(sig.Settings)]
	var blocks, sizes []int
	for _, a := range inputs {
		blocks = append(blocks, a.Size()/size)
	}
	for _, n := range outputs {
		blocks, sizes = append(blocks, n), append(sizes, n*size)
	}
	plain, inPlace := slices.Max(blocks) == 1, 0
	if plain {
		inPlace = len(inputs)
	}
	outs := args[0].Builder.Add(plan.Step{
		Key: key(sig.Name, shape), Rows: rowsOf(shape), Cost: passCost(size) * len(sig.Inputs),
		In: values(inputs...), Shared: values(args[len(inputs):]...), Out: sizes, InPlace: inPlace,
		Run: func(t *plan.Task) {
			rows, cols := 1, len(t.Out[0])
			if !plain {
				cols = shape[len(shape)-1]
				rows = len(t.Out[0]) / outputs[0] / cols
			}
			var views [8]kernel.View
			operands, count := views[:0], blocks
			for _, arrays := range [2][][]float32{t.In, t.Out} {
				for i, data := range arrays {
					for block := range count[i] {
						operands = append(operands, view(data[block*cols:], count[i]*cols))
					}
				}
				count = count[len(arrays):]
			}
			var buffer [8]float32
			f.Map(rows, cols, settings(buffer[:0], t.Shared), operands...)
		},
	})
	results := make([]Array, len(outs))
	for i, v := range outs {
		if results[i] = (Array{args[0].Builder, v, shape}); outputs[i] > 1 {
			results[i].Shape = With(shape, len(shape)-1, outputs[i]*shape[len(shape)-1])
		}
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
		Key: key("Add", a.Shape), In: values(a, b), Adds: true, InPlace: 2,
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

// Reciprocal returns 1/a for a scalar. A run fails, naming it, unless it is positive and finite.
func (a Array) Reciprocal(name string) Array {
	return a.emit(nil, plan.Step{Key: key("Reciprocal", name), In: values(a), Run: func(t *plan.Task) {
		x := t.In[0][0]
		if t.Out[0][0] = 1 / x; !(x > 0 && x <= math.MaxFloat32) {
			t.Err = fmt.Errorf("%s is %v, want a positive number", name, x)
		}
	}})
}
