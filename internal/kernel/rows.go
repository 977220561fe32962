package kernel

import "slices"

// Dots sets y[i] to the dot product of x and row i of m.
func Dots(y []float32, m View, x []float32) {
	if len(y) == 0 {
		return
	}
	m.check(len(y), len(x))
	if vectors == 0 {
		for i := range y {
			var sum float32
			for j, v := range m.row(i)[:len(x)] {
				sum += v * x[j]
			}
			y[i] = sum
		}
		return
	}
	// The assembly takes four rows at a time. A last, smaller group overlaps the one before.
	n := len(y)
	if n < 4 {
		for i := range y {
			var same [4]float32
			dotsVector(&same[0], &m.row(i)[0], &x[0], 0, 1, len(x))
			y[i] = same[0]
		}
		return
	}
	dotsVector(&y[0], &m.Data[0], &x[0], m.Stride, n/4, len(x))
	if n%4 != 0 {
		dotsVector(&y[n-4], &m.row(n - 4)[0], &x[0], m.Stride, 1, len(x))
	}
}

var ones = slices.Repeat([]float32{1}, 1024)

// SumRows sets y[i] to the sum of the first cols elements of row i of m.
func SumRows(y []float32, m View, cols int) {
	if cols <= len(ones) {
		Dots(y, m, ones[:cols])
		return
	}
	for i := range y {
		y[i] = float32(sum(m.row(i)[:cols]))
	}
}

// sum adds up pieces of x, and those in double precision.
func sum(x []float32) (total float64) {
	const piece = 256
	var parts [16]float32
	for len(x) > 0 {
		cols := min(piece, len(x))
		rows := min(len(parts), len(x)/cols)
		Dots(parts[:rows], View{x, cols}, ones[:cols])
		for _, p := range parts[:rows] {
			total += float64(p)
		}
		x = x[rows*cols:]
	}
	return total
}

// SumSquares returns the sum of the squares of x.
func SumSquares(x []float32) (total float64) {
	var squares [1024]float32
	for len(x) > 0 {
		n := min(len(x), len(squares))
		Square.Map(1, n, nil, Flat(x), Flat(squares[:]))
		total, x = total+sum(squares[:n]), x[n:]
	}
	return total
}

// SumColumns sets y[j] to init[j] plus the sum of column j over the given rows of m.
// Init is nil for zero, and may be y.
func SumColumns(y, init []float32, m View, rows int) {
	Gemm(1, len(y), rows, Strided{Data: ones}, m, Flat(init), Flat(y))
}

// Transpose writes the transpose of src, which has the given rows and columns, to dst.
func Transpose(rows, cols int, src, dst View) {
	if rows <= 0 || cols <= 0 {
		return
	}
	src.check(rows, cols)
	dst.check(cols, rows)
	if vectors == 0 || rows < 8 || cols < 4 {
		for i := range rows {
			for j, v := range src.row(i)[:cols] {
				dst.Data[j*dst.Stride+i] = v
			}
		}
		return
	}
	// The assembly takes 8 × 4 blocks. Those at the far edges overlap the ones before.
	const strip = 32
	for left := 0; left < cols; left += strip {
		groups := (min(strip, cols-left) + 3) / 4
		for top := 0; top < rows; top += 8 {
			i, j, n := min(top, rows-8), left, groups
			if j+4*n > cols {
				transposeVector(&dst.row(cols - 4)[i], &src.row(i)[cols-4], dst.Stride, src.Stride, 1)
				n--
			}
			if n > 0 {
				transposeVector(&dst.row(j)[i], &src.row(i)[j], dst.Stride, src.Stride, n)
			}
		}
	}
}
