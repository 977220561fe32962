package kernel

import (
	"iter"
	"unsafe"
)

// View is a matrix inside a slice: row i starts at Data[i*Stride]. With a stride of 0,
// every row is the same one.
type View struct {
	Data   []float32
	Stride int
}

func (v View) row(i int) []float32 { return v.Data[i*v.Stride:] }

// From returns the view that starts at row i and column j.
func (v View) From(i, j int) View { return View{v.Data[i*v.Stride+j:], v.Stride} }

// check panics unless v holds the given rows and columns, of which there is at least one.
func (v View) check(rows, cols int) {
	_, _ = v.Data[cols-1], v.Data[(rows-1)*v.Stride+cols-1]
	if v.Stride < 0 {
		panic("kernel: negative stride")
	}
}

// Formula is an elementwise kernel, compiled from the function of the same name in package formula.
type Formula int

// Signature holds the names in a formula's declaration.
type Signature struct {
	Name                      string
	Inputs, Settings, Outputs []string
	perRow                    uint // a bit for each input that has one value in a row
}

// Signature returns the names in f's declaration.
func (f Formula) Signature() *Signature { return &signatures[f] }

func (f Formula) String() string { return signatures[f].Name }

// Formulas yields every formula.
func Formulas() iter.Seq[Formula] {
	return func(yield func(Formula) bool) {
		for f := range Formula(len(signatures)) {
			if !yield(f) {
				return
			}
		}
	}
}

// Map applies f to every element of a rows × cols block. The views are f's inputs and then its
// outputs, in the order declared. An output may be the very same view as an input.
func (f Formula) Map(rows, cols int, settings []float32, views ...View) {
	s := &signatures[f]
	if len(views) != len(s.Inputs)+len(s.Outputs) || len(settings) != len(s.Settings) {
		panic("kernel: wrong number of arguments for " + s.Name)
	}
	if rows <= 0 || cols <= 0 {
		return
	}
	contiguous := s.perRow == 0
	for i, v := range views {
		if s.perRow>>i&1 == 1 {
			v.check(rows, 1)
		} else {
			v.check(rows, cols)
		}
		contiguous = contiguous && v.Stride == cols
	}
	if contiguous {
		rows, cols = 1, rows*cols
	}
	if vectors == 0 {
		mapPortable(f, rows, cols, views, settings)
	} else {
		mapVector(f, rows, cols, &views[0], unsafe.SliceData(settings))
	}
}

// Flat is the view of one row.
func Flat(data []float32) View { return View{Data: data} }
