package array_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/optest"
	"github.com/x/apcn/internal/plan"
)

// These tests try every arrangement of the axes. The tables of nn, op and vm cover the arithmetic.

// shapes mix axes of size 1, short ones and long ones. The last is shared between workers.
var shapes = [][]int{{1}, {9}, {1, 1}, {9, 17}, {2, 1, 9}, {1, 3, 1, 2}, {3, 9, 2, 5}, {37, 11, 67}}

// check applies f to an array of small whole numbers, whose sums are exact, at two numbers of workers.
func check(t *testing.T, in, out []int, f func(array.Array) array.Array, want func(x []float64) []float64) {
	t.Helper()
	data := make([]float32, array.Size(in))
	for i := range data {
		data[i] = float32(i*7919%1009 - 500)
	}
	wanted := want(optest.Wide(data))
	for _, workers := range []int{1, 3} {
		var b plan.Builder
		x := array.Input(&b, in)
		x.Value.Bind(data)
		y := f(x)
		require.NoError(t, b.Compile(workers, y.Value).Run())
		require.Equal(t, out, y.Shape)
		optest.Close(t, wanted, y.Value.Data(), 0, fmt.Sprintf("%v to %v on %d workers", in, out, workers))
	}
}

func TestPermute(t *testing.T) {
	for _, in := range shapes {
		for _, order := range combin.Permutations(len(in), len(in)) {
			out, from := make([]int, len(in)), make([]int, len(in))
			for i, axis := range order {
				out[i] = in[axis]
			}
			check(t, in, out, func(x array.Array) array.Array { return x.Permute(order) }, func(x []float64) []float64 {
				return optest.Tabulate(out, func(at []int) float64 {
					for i, axis := range order {
						from[axis] = at[i]
					}
					return x[optest.Offset(in, from)]
				})
			})
		}
	}
}

func TestBroadcastAndSumTo(t *testing.T) {
	for _, full := range shapes {
		for chosen := range optest.Indices(slices.Repeat([]int{2}, len(full))) {
			small := slices.Clone(full)
			for axis := range small {
				small[axis] = max(1, small[axis]*chosen[axis])
			}
			check(t, small, full, func(x array.Array) array.Array { return x.Broadcast(full) }, func(x []float64) []float64 {
				return optest.Tabulate(full, func(at []int) float64 { return x[optest.Offset(small, at)] })
			})
			check(t, full, small, func(x array.Array) array.Array { return x.SumTo(small) }, func(x []float64) []float64 {
				y := make([]float64, array.Size(small))
				for at := range optest.Indices(full) {
					y[optest.Offset(small, at)] += x[optest.Offset(full, at)]
				}
				return y
			})
		}
	}
}

func TestAlongEachAxis(t *testing.T) {
	for _, in := range shapes {
		for axis, n := range in {
			// along checks an operation that makes each element from its index and the line of x through it.
			along := func(length int, f func(array.Array) array.Array, want func(line []float64, i int) float64) {
				t.Helper()
				out, line := array.With(in, axis, length), make([]float64, n)
				check(t, in, out, f, func(x []float64) []float64 {
					return optest.Tabulate(out, func(at []int) float64 {
						first, stride := optest.Offset(in, array.With(at, axis, 0)), array.Size(in[axis+1:])
						for i := range line {
							line[i] = x[first+i*stride]
						}
						return want(line, at[axis])
					})
				})
			}
			along(1, func(x array.Array) array.Array { return x.Max(axis) }, func(line []float64, _ int) float64 { return slices.Max(line) })
			along(n-n/2, func(x array.Array) array.Array { return x.Slice(axis, n/2, n) }, func(line []float64, i int) float64 { return line[n/2+i] })
			along(2*n, func(x array.Array) array.Array { return array.Concat(axis, x, x) }, func(line []float64, i int) float64 { return line[i%n] })
			along(n+3, func(x array.Array) array.Array { return x.Pad(axis, 1, 2) }, func(line []float64, i int) float64 {
				if i < 1 || i > n {
					return 0
				}
				return line[i-1]
			})
		}
	}
}

func TestSumsOfOuterProducts(t *testing.T) {
	// Results that are shared out by rows and by columns; terms of few rows, which are stacked, of many, and of both.
	for _, size := range [][2]int{{1, 1}, {130, 67}, {1, 512}, {100, 700}} {
		for _, terms := range [][]int{{1}, {16}, {1, 15, 4}, {17, 16}, {2, 20, 3, 16}} {
			k, n, starts := size[0], size[1], []int{0}
			for i, rows := range terms {
				starts = append(starts, starts[i]+rows)
			}
			check(t, []int{starts[len(terms)], k + n}, size[:], func(both array.Array) (sum array.Array) {
				for i := range terms {
					rows := both.Slice(0, starts[i], starts[i+1])
					if term := array.Outer(rows.Slice(1, 0, k), rows.Slice(1, k, k+n)); i == 0 {
						sum = term
					} else {
						sum = array.Map(kernel.Add, sum, term)
					}
				}
				return sum
			}, func(both []float64) []float64 {
				sum := make([]float64, k*n)
				for row := range slices.Chunk(both, k+n) {
					for i, x := range row[:k] {
						for j, y := range row[k:] {
							sum[i*n+j] += x * y
						}
					}
				}
				return sum
			})
		}
	}
}
