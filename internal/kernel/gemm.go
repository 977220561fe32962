package kernel

import (
	"math/bits"
	"unsafe"
)

// Strided is a matrix whose element (i, j) is Data[i*Row+j*Col]. Exchanging Row and Col transposes it.
type Strided struct {
	Data     []float32
	Row, Col int
}

const (
	tileRows      = 6   // the rows of a full tile
	singleRowSpan = 8   // the vectors of a tile that has one row
	depthBlock    = 512 // the rows of B that are used up before the next are read
	rowBlock      = 192 // the rows of A likewise

	sparseGroup = 32 // the elements of a single row that are searched for zeros at a time

	// A tile's shape is the number rows*tileRow + vectors*tileVector, plus these flags.
	tileMasked = 1 // its last vector is partial
	tileSparse = 2 // A is one contiguous row, whose zeros are skipped
	tileVector = 4
	tileRow    = tileVector * singleRowSpan
)

// tile describes count tiles of a product, one below the other, for the assembly:
//
//	for each row i and column j of the tiles {
//		sum := init[i][j]
//		for p := range depth { sum += a[i][p] * b[p][j] }
//		c[i][j] = sum
//	}
//
// Strides are in bytes. The kernel leaves a, init and c at the row after its last. They are
// integers because that row need not exist; the caller's slices keep the memory alive.
type tile struct {
	a, b, init, c                   uintptr
	aRow, aCol, bRow, initRow, cRow int
	ahead                           uintptr // the part of B to fetch into the cache meanwhile
	depth, count                    int
	last                            int // the lanes in use in a partial vector
}

var zeros [singleRowSpan * 16]float32

// Gemm sets C = Init + A·B, for A of m × k and B of k × n. Init is empty for zero, a [Flat]
// row for a bias, or C itself to accumulate. For a transposed B, see [Transpose] and [Dots].
// A zero in A may be skipped, so it need not turn an infinity in B into NaN.
func Gemm(m, n, k int, a Strided, b, init, c View) {
	if m <= 0 || n <= 0 {
		return
	}
	_, _ = a.Data[(k-1)*a.Col], a.Data[(m-1)*a.Row:][(k-1)*a.Col]
	b.check(k, n)
	c.check(m, n)
	if init.Data != nil {
		init.check(m, n)
	}
	if vectors == 0 {
		gemmPortable(m, n, k, a, b, init, c)
		return
	}
	width := vectors * lanes
	if m == 1 {
		width = singleRowSpan * lanes
	}
	depth, height := evenly(k, depthBlock), evenly(m, rowBlock)
	if m == 1 {
		depth = k
	}
	first := init
	for p := 0; p < k; p += depth {
		for i := 0; i < m; i += height {
			for j := 0; j < n; j += width {
				from := Flat(zeros[:])
				if init.Data != nil {
					from = init.From(i, j)
				}
				left := Strided{a.Data[i*a.Row+p*a.Col:], a.Row, a.Col}
				panel(min(height, m-i), min(width, n-j), min(depth, k-p), &left, b.From(p, j), from, c.From(i, j))
			}
		}
		init = c
	}
	escape(a.Data, b.Data, first.Data, c.Data)
}

// evenly returns the size of the fewest nearly equal blocks of at most limit that cover n.
func evenly(n, limit int) int {
	if n <= limit {
		return n
	}
	blocks := (n + limit - 1) / limit
	return (n + blocks - 1) / blocks
}

// panel computes a product that is one tile wide. It keeps addresses as integers, which is
// safe because the matrices are on the heap (see [escape]) and Go's heap does not move.
func panel(m, n, k int, a *Strided, b, init, c View) {
	t := tile{
		a: address(a.Data), b: address(b.Data), init: address(init.Data), c: address(c.Data),
		aRow: 4 * a.Row, aCol: 4 * a.Col, bRow: 4 * b.Stride, initRow: 4 * init.Stride, cRow: 4 * c.Stride,
		depth: k, last: n & (lanes - 1),
	}
	// What comes next is the panel to the right or, if there is none, whatever follows B.
	if t.ahead = t.b + uintptr(4*n); n == b.Stride {
		t.ahead = t.b + uintptr(4*n*k)
	}
	shape := (n+lanes-1)>>bits.TrailingZeros(uint(lanes))*tileVector + min(t.last, 1)*tileMasked
	if m == 1 && a.Col == 1 && n >= 2*sparseGroup && k >= sparseGroup {
		// One row is bound by reading B, and after a rectifier half of B need not be read.
		rest := t
		t.count, t.depth = 1, k-k%sparseGroup
		tileVectors(tileRow+tileSparse+shape, &t)
		rest.a, rest.b, rest.init = rest.a+uintptr(4*t.depth), rest.b+uintptr(t.depth*t.bRow), rest.c
		t = rest
		if t.depth = k % sparseGroup; t.depth == 0 {
			return
		}
	}
	// Tiles of nearly equal height are faster than full ones and a thin remainder.
	tiles, rows := (m+tileRows-1)/tileRows, evenly(m, tileRows)
	short := rows*tiles - m
	t.count = tiles - short
	tileVectors(rows*tileRow+shape, &t)
	if t.count = short; short > 0 {
		tileVectors((rows-1)*tileRow+shape, &t)
	}
}

func address(s []float32) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

var sink struct {
	never bool
	to    [4][]float32
}

// escape makes the compiler put its arguments on the heap, and keeps them alive until it is called.
func escape(a, b, c, d []float32) {
	if sink.never {
		sink.to = [4][]float32{a, b, c, d}
	}
}

func gemmPortable(m, n, k int, a Strided, b, init, c View) {
	for i := range m {
		sum := c.row(i)[:n]
		if init.Data == nil {
			clear(sum)
		} else {
			copy(sum, init.row(i))
		}
		left := a.Data[i*a.Row:]
		p := 0
		for ; p+4 <= k; p += 4 {
			a0, a1, a2, a3 := left[p*a.Col], left[(p+1)*a.Col], left[(p+2)*a.Col], left[(p+3)*a.Col]
			b0, b1, b2, b3 := b.row(p)[:n], b.row(p + 1)[:n], b.row(p + 2)[:n], b.row(p + 3)[:n]
			for j := range sum {
				sum[j] = sum[j] + a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; p < k; p++ {
			for j, v := range b.row(p)[:n] {
				sum[j] += left[p*a.Col] * v
			}
		}
	}
}
