package packed

import "github.com/x/apcn/internal/kernel"

// dense is a dense layer without the inputs that it does not read.
type dense struct {
	*Layer
	inputs []int32 // the place in the input of each row that has weights
	whole  bool    // whether that is every place, in order
	stride int     // of the matrix and of the product

	// The rows are either a matrix, or lists: row i is links[starts[i]:starts[i+1]].
	matrix []float32
	links  []link
	starts []int32
	// spread, unless nil, is the matrix with a row for every place from the first that is read to the last.
	// A single input skips its zeros, which is quicker than gathering it.
	spread []float32
}

type link struct {
	column int32
	weight float32
}

// newDense prepares a layer whose input is (H, W, C), or (C, H, W) if planar is set.
func newDense(l *Layer, in shape, planar bool) *dense {
	columns := l.columns()
	d := &dense{Layer: l, stride: kernel.RoundUp(columns, kernel.Line)}
	var rows [][]float32
	kept := 0
	for place := range in.size() {
		i := place
		if planar {
			i = place%in.area()*in.c + place/in.area()
		}
		row := l.Weights[i*columns:][:columns]
		if n := countNonZero(row); n > 0 {
			d.inputs, rows, kept = append(d.inputs, int32(place)), append(rows, row), kept+n
		}
	}
	d.whole = len(rows) == in.size()
	if columns < kernel.Line/2 {
		d.stride = columns
	}
	if kept*linkCost() < len(rows)*d.stride || kept == 0 {
		d.links, d.starts = make([]link, 0, kept), make([]int32, 1, len(rows)+1)
		for _, row := range rows {
			for j, w := range row {
				if w != 0 {
					d.links = append(d.links, link{int32(j), w})
				}
			}
			d.starts = append(d.starts, int32(len(d.links)))
		}
		return d
	}
	d.matrix = kernel.Alloc(len(rows) * d.stride)
	for i, row := range rows {
		copy(d.matrix[i*d.stride:], row)
	}
	const cached = 1 << 18
	if span := int(d.inputs[len(rows)-1]-d.inputs[0]) + 1; !d.whole && span < 2*len(rows) && span*d.stride <= cached && linkCost() > 0 {
		d.spread = kernel.Alloc(span * d.stride)
		for i, row := range rows {
			copy(d.spread[int(d.inputs[i]-d.inputs[0])*d.stride:], row)
		}
	}
	return d
}

// linkCost is the number of entries of a matrix that take as long as one link, which is skipped when its input is 0.
func linkCost() int {
	switch path, _ := kernel.Active(); path {
	case kernel.AVX512:
		return 32
	case kernel.AVX2:
		return 16
	default:
		return 0
	}
}

// multiply sets the n rows of z to x·Weights + Bias.
func (d *dense) multiply(z, x kernel.View, n int, s *scratch) {
	if d.matrix == nil {
		for i := range n {
			d.follow(z.Data[i*z.Stride:][:len(d.Bias)], x.Data[i*x.Stride:])
		}
		return
	}
	rows, matrix := len(d.inputs), d.matrix
	if n == 1 && d.spread != nil {
		rows, matrix, x = len(d.spread)/d.stride, d.spread, x.From(0, int(d.inputs[0]))
	} else if !d.whole {
		read := s.get(gatherBuffer, n*rows)
		for i := range n {
			gather(read[i*rows:], x.Data[i*x.Stride:], d.inputs)
		}
		x = kernel.View{Data: read, Stride: rows}
	}
	kernel.Gemm(n, len(d.Bias), rows, kernel.Strided{Data: x.Data, Row: x.Stride, Col: 1},
		kernel.View{Data: matrix, Stride: d.stride}, kernel.Flat(d.Bias), z)
}

// follow computes one row of the product from the links of the inputs that are not 0.
func (d *dense) follow(z, x []float32) {
	copy(z, d.Bias)
	for i, place := range d.inputs {
		if v := x[place]; v != 0 {
			for _, l := range d.links[d.starts[i]:d.starts[i+1]] {
				z[l.column] += v * l.weight
			}
		}
	}
}

func (d *dense) forward(x kernel.View, n int, out buffer, s *scratch) kernel.View {
	z := kernel.View{Data: s.get(out, n*d.stride), Stride: d.stride}
	d.multiply(z, x, n, s)
	activate(d.Activation, z, n, d.Units, d.Blocks, s)
	return z
}

func (d *dense) appendWinners(winners []int, x []float32, s *scratch) []int {
	z := s.get(productBuffer, d.stride)
	d.multiply(kernel.Flat(z), kernel.Flat(x), 1, s)
	return d.appendLargest(winners, z, 1)
}

// appendLargest appends the winner of each block, given the value of column j at z[j·stride].
func (l *Layer) appendLargest(winners []int, z []float32, stride int) []int {
	for k := range l.Blocks {
		winners = append(winners, argmax(z[k*stride:], l.Units, l.Blocks*stride))
	}
	return winners
}

func gather(dst, src []float32, places []int32) {
	dst = dst[:len(places)]
	for i, place := range places {
		dst[i] = src[place]
	}
}
