package array

import "github.com/x/apcn/internal/plan"

// Lookup rearranges each sample of a: element i of the result is element table[i] of the
// sample, or 0 if that is negative. The name identifies the table.
func (a Array) Lookup(name string, table []int32) Array {
	batch := a.Shape[0]
	size := a.Size() / batch
	return a.emit([]int{batch, len(table)}, plan.Step{
		Key: key("Lookup", name), In: values(a), Cost: 2 * batch * len(table), Bulky: true,
		Run: func(t *plan.Task) {
			for sample := range t.Rows() {
				in, out := t.In[0][sample*size:], t.Out[0][sample*len(table):][:len(table)]
				for i, from := range table {
					if out[i] = 0; from >= 0 {
						out[i] = in[from]
					}
				}
			}
		},
	})
}

// LookupGrad is the transpose of [Array.Lookup], onto samples of the given size.
func (a Array) LookupGrad(name string, table []int32, size int) Array {
	batch := a.Size() / len(table)
	return a.emit([]int{batch, size}, plan.Step{
		Key: key("LookupGrad", name), In: values(a), Cost: 3 * a.Size(), Bulky: true,
		Run: func(t *plan.Task) {
			clear(t.Out[0])
			for sample := range t.Rows() {
				in, out := t.In[0][sample*len(table):][:len(table)], t.Out[0][sample*size:]
				for i, to := range table {
					if to >= 0 {
						out[to] += in[i]
					}
				}
			}
		},
	})
}

// Take keeps the given indices of an axis other than the first. In reverse, it puts
// the slices of a at those indices, which must differ, among zeros along an axis of size n.
func (a Array) Take(reverse bool, axis, n int, indices []int) Array {
	inner, size := Size(a.Shape[axis+1:]), len(indices)
	if reverse {
		size = n
	}
	return a.emit(With(a.Shape, axis, size), plan.Step{
		Key: key("Take", a.Shape, reverse, axis, n, indices), In: values(a),
		Run: func(t *plan.Task) {
			all, some := t.In[0], t.Out[0]
			if reverse {
				all, some = some, all
				clear(all)
			}
			if inner == 1 {
				pickOrPut(reverse, all, some, n, indices)
				return
			}
			for i, index := range indices {
				move(reverse, len(all)/(n*inner), inner, view(all[index*inner:], n*inner), view(some[i*inner:], len(indices)*inner))
			}
		},
	})
}

// pickOrPut copies single elements from the rows of all, which are n long, to those of some, or in reverse.
func pickOrPut(reverse bool, all, some []float32, n int, indices []int) {
	for ; len(all) > 0; all, some = all[n:], some[len(indices):] {
		row := some[:len(indices)]
		if reverse {
			for i, index := range indices {
				all[index] = row[i]
			}
			continue
		}
		for i, index := range indices {
			row[i] = all[index]
		}
	}
}
