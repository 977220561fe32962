package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// onEachPath runs a seeded test once for each path of this CPU.
func onEachPath(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	defer Use(active)
	for _, path := range Paths() {
		Use(path)
		t.Run(string(path), func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

// block returns a random matrix at an odd offset. What lies between and after its rows is a guard.
func block(rng *rand.Rand, rows, cols int) View {
	stride := cols + rng.IntN(2)*rng.IntN(5)
	data := make([]float32, 3+rows*stride+40)
	for i := range data {
		data[i] = float32(rng.NormFloat64())
	}
	return View{data[rng.IntN(4):], stride}
}

func (v View) clone() View { return View{slices.Clone(v.Data), v.Stride} }

func requireClose(t *testing.T, want, got []float32, tolerance float64, what ...any) {
	t.Helper()
	require.Len(t, got, len(want))
	for i := range want {
		w, g := float64(want[i]), float64(got[i])
		if w != g && (!math.IsNaN(w) || !math.IsNaN(g)) && !(math.Abs(w-g) <= tolerance*max(1, math.Abs(w))) {
			require.Failf(t, "values differ", "%v: element %d is %v, want %v", what, i, g, w)
		}
	}
}

func TestFormulasMatchTheirPortableTwins(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for f := range Formulas() {
			s := f.Signature()
			for _, cols := range []int{1, 3, 7, 8, 9, 16, 17, 31, 32, 33, 50, 77} {
				rows := 1 + rng.IntN(3)
				var got, want []View
				for range len(s.Inputs) + len(s.Outputs) {
					got = append(got, block(rng, rows, cols))
					want = append(want, got[len(got)-1].clone())
				}
				var settings []float32
				for range s.Settings {
					settings = append(settings, 0.3+0.6*rng.Float32())
				}
				f.Map(rows, cols, settings, got...)
				mapPortable(f, rows, cols, want, settings)
				for i := range got {
					requireClose(t, want[i].Data, got[i].Data, 2e-4, f, rows, cols, i)
				}
			}
		}
	})
}

func TestFunctionsMatchPackageMath(t *testing.T) {
	x := []float32{0, 1e-30, 1e-7, 1e-3, 80, 1e30, float32(math.Inf(1)), float32(math.NaN())}
	for v := float32(0.01); v < 30; v *= 1.01 {
		x = append(x, v)
	}
	for _, v := range x {
		x = append(x, -v)
	}
	exact := map[Formula]func(float64) float64{
		Exp: math.Exp, Expm1: math.Expm1, Log: math.Log, Log1p: math.Log1p, Tanh: math.Tanh, Sqrt: math.Sqrt, Abs: math.Abs,
		Sigmoid:  func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		Softplus: func(x float64) float64 { return math.Max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
	}
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		for f, exact := range exact {
			y := make([]float32, len(x))
			f.Map(1, len(x), nil, Flat(x), Flat(y))
			for i, v := range x {
				switch want := float32(exact(float64(v))); {
				case want == 0, math.IsNaN(float64(want)), math.IsInf(float64(want), 0):
					assert.Equal(t, fmt.Sprint(want+0), fmt.Sprint(y[i]+0), "%v(%v)", f, v)
				default:
					assert.InEpsilon(t, want, y[i], 1e-6, "%v(%v)", f, v)
				}
			}
		}
	})
}

func TestGemm(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for trial := range 600 {
			m, n, k := 1+rng.IntN(14), 1+rng.IntN(140), 1+rng.IntN(20)
			switch trial % 50 {
			case 0:
				k += depthBlock
			case 1:
				m += rowBlock
			case 2, 3, 4, 5, 6, 7:
				m, k = 1, []int{32, 64, 75}[rng.IntN(3)]
			}
			left, b, c := block(rng, m+k, m+k), block(rng, k, n), block(rng, m, n)
			Leaky.Map(1, len(left.Data)/2*(trial%2), []float32{0}, left, left)
			a := Strided{left.Data, left.Stride, 1}
			if rng.IntN(2) == 0 {
				a.Row, a.Col = a.Col, a.Row
			}
			init := []View{{}, Flat(block(rng, 1, n).Data), c}[rng.IntN(3)]
			want := c.clone()
			for i := range m {
				for j := range n {
					var sum float64
					if init.Data != nil {
						sum = float64(init.row(i)[j])
					}
					for p := range k {
						sum += float64(a.Data[i*a.Row+p*a.Col]) * float64(b.row(p)[j])
					}
					want.row(i)[j] = float32(sum)
				}
			}
			Gemm(m, n, k, a, b, init, c)
			requireClose(t, want.Data, c.Data, 1e-4, m, n, k)
		}
	})
}

func TestRowsGiveTheSameBitsAloneAsTogether(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		const m, n, k = 23, 75, 531
		a, b := block(rng, m, k), block(rng, k, n)
		together, alone := make([]float32, m*n+m), make([]float32, m*n+m)
		Gemm(m, n, k, Strided{a.Data, a.Stride, 1}, b, View{}, View{together, n})
		Dots(together[m*n:], a, b.Data[:k])
		for i := range m {
			Gemm(1, n, k, Strided{a.row(i), 0, 1}, b, View{}, Flat(alone[i*n:]))
			Dots(alone[m*n+i:][:1], a.From(i, 0), b.Data[:k])
		}
		assert.Equal(t, together, alone)
	})
}

func TestSumsAndTranspose(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for trial := range 300 {
			rows, cols := 1+rng.IntN(21), 1+rng.IntN(70)
			if trial%60 == 0 {
				cols += 5000
			}
			m, x, turned := block(rng, rows, cols), block(rng, 1, cols).Data[:cols], block(rng, cols, rows)
			wantTurned := turned.clone()
			dots, sums, columns := make([]float32, rows+1), make([]float32, rows+1), make([]float32, cols+1)
			for i := range rows {
				for j, v := range m.row(i)[:cols] {
					dots[i], sums[i], columns[j] = dots[i]+v*x[j], sums[i]+v, columns[j]+v
					wantTurned.row(j)[i] = v
				}
			}
			got := make([]float32, rows+1)
			Dots(got[:rows], m, x)
			requireClose(t, dots, got, 1e-3, "Dots", rows, cols)
			SumRows(got[:rows], m, cols)
			requireClose(t, sums, got, 1e-3, "SumRows", rows, cols)
			got = make([]float32, cols+1)
			SumColumns(got[:cols], nil, m, rows)
			requireClose(t, columns, got, 1e-4, "SumColumns", rows, cols)
			Dots(got[:1], Flat(x), x)
			assert.InEpsilon(t, got[0], SumSquares(x), 1e-4)
			Transpose(rows, cols, m, turned)
			require.Equal(t, wantTurned, turned)
		}
	})
}

func TestShortSlicesPanic(t *testing.T) {
	x := make([]float32, 12)
	assert.Panics(t, func() { Copy.Map(2, 7, nil, View{x, 7}, View{x, 5}) })
	assert.Panics(t, func() { Add.Map(1, 2, nil, Flat(x), Flat(x)) })
	assert.Panics(t, func() { Gemm(2, 2, 7, Strided{x, 7, 1}, View{x, 1}, View{}, View{x, 2}) })
	assert.Panics(t, func() { Dots(x[:2], View{x, 7}, x[:7]) })
	assert.Panics(t, func() { Transpose(2, 7, View{x, 5}, View{x, 2}) })
}

func TestDrawsFollowTheirDistributions(t *testing.T) {
	cdfs := map[Formula]func(float64) float64{
		Uniform:  func(x float64) float64 { return x },
		Normal:   func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
		Logistic: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		Gumbel:   func(x float64) float64 { return math.Exp(-math.Exp(-x)) },
	}
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		const n = 100_000
		for f, cdf := range cdfs {
			x, piece := make([]float32, n), make([]float32, 1500)
			f.Draw(x, Fold(7, uint64(f)), 0)
			f.Draw(piece, Fold(7, uint64(f)), 777)
			assert.Equal(t, x[777:][:1500], piece, "%v: a draw depends on its number alone", f)
			slices.Sort(x)
			var gap float64
			for i, v := range x {
				gap = max(gap, math.Abs(cdf(float64(v))-float64(i)/n))
			}
			assert.Less(t, gap, 1.95/math.Sqrt(n), "%v: Kolmogorov-Smirnov at 0.1%%", f)
		}
	})
}

func TestDrawsAreUncorrelated(t *testing.T) {
	const n = 1 << 18
	x, other := make([]float32, n+1024), make([]float32, n)
	Normal.Draw(x, Fold(1, 0), 0)
	Normal.Draw(other, Fold(1, 1), 0)
	for i, y := range [][]float32{other, x[1:], x[2:], x[16:], x[300:], x[1024:]} {
		var dot [1]float32
		Dots(dot[:], Flat(y), x[:n])
		assert.InDelta(t, 0, dot[0]/n, 4/math.Sqrt(n), "pair %d", i)
	}
}

func TestTeamsRunEveryTaskOnce(t *testing.T) {
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			var done [12]int
			var busy [4]atomic.Bool
			job := NewJob([]int{5, 0, 6, 1}, func(worker, task int) {
				assert.False(t, busy[worker].Swap(true), "two tasks at once on one worker")
				done[task]++
				busy[worker].Store(false)
			})
			for range 500 {
				team := Enlist()
				team.Run(job)
				team.Release()
			}
			assert.Equal(t, slices.Repeat([]int{500}, 12), done[:])
		})
	}
	callers.Wait()
}

func BenchmarkGemm(b *testing.B) {
	for _, s := range [][3]int{{64, 256, 256}, {64, 2688, 64}, {640, 784, 256}, {1024, 1024, 1024}, {1, 256, 256}, {1, 32, 84}} {
		for _, transposed := range []bool{false, true} {
			m, n, k := s[0], s[1], s[2]
			a, right, c := Strided{Alloc(m * k), k, 1}, View{Alloc(k * n), n}, View{Alloc(m * n), n}
			if transposed {
				a.Row, a.Col = 1, m
			}
			Normal.Draw(a.Data, 1, 0)
			Normal.Draw(right.Data, 2, 0)
			b.Run(fmt.Sprintf("%dx%dx%d/transposed=%v", m, n, k, transposed), func(b *testing.B) {
				for b.Loop() {
					Gemm(m, n, k, a, right, View{}, c)
				}
				b.ReportMetric(2*float64(m*n)*float64(k)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}

func BenchmarkFormula(b *testing.B) {
	const n = 1024
	for f := range Formulas() {
		s := f.Signature()
		var views []View
		for i := range len(s.Inputs) + len(s.Outputs) {
			views = append(views, Flat(Alloc(n)))
			Uniform.Draw(views[i].Data, uint64(i), 0)
		}
		settings := slices.Repeat([]float32{0.5}, len(s.Settings))
		b.Run(s.Name, func(b *testing.B) {
			for b.Loop() {
				f.Map(1, n, settings, views...)
			}
		})
	}
}
