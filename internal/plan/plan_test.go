package plan_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/internal/plan"
)

// The steps here compute with small whole numbers, so that sums are exact in any order.

const (
	size    = 5040 // of every value: it divides into many numbers of rows
	modulus = 101
)

// term is one element of the output for the operands at that element, and any whole arrays.
func term(salt, i int, in []float32, shared [][]float32) float32 {
	sum := salt + i
	for j, x := range in {
		sum += (j + 2) * int(x)
	}
	for _, x := range shared {
		sum += int(x[(7*i+salt)%len(x)])
	}
	return float32(sum % modulus)
}

// step returns a step whose output number k is the sum, over each group of its operands, of their term.
func step(salt, rows, outs int, scatter bool, in, shared []*plan.Value) plan.Step {
	return plan.Step{
		Key: fmt.Sprint("step ", salt, scatter), Rows: rows, Scatter: scatter, In: in, Shared: shared,
		Out: slices.Repeat([]int{size}, outs), Scratch: len(in) + 1, InPlace: min(salt, len(in)),
		Run: func(t *plan.Task) {
			groups := len(t.Scratch) / (len(in) + 1)
			for j := range t.Rows() * size / rows {
				i, at := t.Lo*size/rows+j, j
				if scatter {
					i = size - 1 - i
					at = i
				}
				for p, x := range t.In {
					t.Scratch[p] = x[j]
				}
				for k, out := range t.Out {
					out[at] = 0
					for g := range groups {
						out[at] += term(salt+k, i, t.Scratch[g*len(in):][:len(in)], t.Shared[g*len(shared):][:len(shared)])
					}
				}
			}
		},
	}
}

func sum(rows int, terms ...*plan.Value) plan.Step {
	return plan.Step{Key: "sum", Rows: rows, In: terms, Out: []int{size}, Adds: true, InPlace: 2, Run: func(t *plan.Task) {
		total := t.In[0]
		for _, in := range t.In[1:] {
			for i, x := range in {
				t.Out[0][i] = total[i] + x
			}
			total = t.Out[0]
		}
	}}
}

// graph is a builder, and beside it the steps as they were given.
type graph struct {
	plan.Builder
	random         *rand.Rand
	rows           int // of most steps
	inputs, values []*plan.Value
	steps          []plan.Step
	outs           [][]*plan.Value
}

func (g *graph) add(s plan.Step) []*plan.Value {
	s.Cost, s.Grain, s.Bulky = 1<<g.random.IntN(18), 1<<g.random.IntN(5), g.random.IntN(10) == 0
	outs := g.Add(s)
	g.steps, g.outs, g.values = append(g.steps, s), append(g.outs, outs), append(g.values, outs...)
	return outs
}

// pick returns n values, which are mostly recent ones.
func (g *graph) pick(n int) (picked []*plan.Value) {
	for range n {
		picked = append(picked, g.values[len(g.values)-1-int(3*g.random.ExpFloat64())%len(g.values)])
	}
	return picked
}

// tree returns a sum of terms of two families, and of other values.
func (g *graph) tree(depth int, rows func() int) *plan.Value {
	switch family := g.random.IntN(2); {
	case depth > 0 && g.random.IntN(4) > 0:
		return g.add(sum(rows(), g.tree(depth-1, rows), g.tree(depth-1, rows)))[0]
	case g.random.IntN(5) == 0:
		return g.values[g.random.IntN(len(g.values))]
	default:
		// Operands from anywhere leave most terms with no reader but their sum.
		operands := []*plan.Value{g.values[g.random.IntN(len(g.values))], g.inputs[g.random.IntN(len(g.inputs))]}
		s := step(family, []int{g.rows, 7}[family], 1, false, operands[family:][:1], operands[1-family:][:1])
		s.Family = s.Key
		return g.add(s)[0]
	}
}

func randomGraph(seed uint64) *graph {
	r := rand.New(rand.NewPCG(seed, 0))
	g := &graph{random: r, rows: []int{60, 4, 1}[seed%3]} // long rows inherit the memory of dead values
	g.inputs = []*plan.Value{g.Input(size), g.Input(size), g.Input(size)}
	g.values = slices.Clone(g.inputs)
	rows := func() int { return []int{g.rows, g.rows, g.rows, g.rows, g.rows, 7, 1, size}[r.IntN(8)] }
	for range 1 + r.IntN(16) {
		switch r.IntN(8) {
		case 0, 1:
			g.tree(3, rows)
		case 2:
			g.add(step(r.IntN(3), rows(), 1, true, nil, g.pick(2)))
		default:
			g.add(step(r.IntN(3), rows(), 1+r.IntN(2), false, g.pick(r.IntN(3)), g.pick(r.IntN(4)/3)))
		}
	}
	return g
}

// naive runs every step by itself, whole and in memory of its own.
func (g *graph) naive() map[*plan.Value][]float32 {
	data := map[*plan.Value][]float32{}
	for _, v := range g.inputs {
		data[v] = v.Data()
	}
	lookup := func(values []*plan.Value) (list [][]float32) {
		for _, v := range values {
			list = append(list, data[v])
		}
		return list
	}
	for i, s := range g.steps {
		for _, v := range g.outs[i] {
			data[v] = make([]float32, size)
		}
		s.Run(&plan.Task{Hi: s.Rows, In: lookup(s.In), Shared: lookup(s.Shared), Out: lookup(g.outs[i]), Scratch: make([]float32, s.Scratch)})
	}
	return data
}

func TestRandomGraphsMatchANaiveEvaluation(t *testing.T) {
	for seed := range uint64(300) {
		g := randomGraph(seed)
		results := append(g.pick(g.random.IntN(4)), g.values[len(g.values)-1])
		workers := []int{1, 2, 3, 8}[seed%4]
		p := g.Compile(workers, results...)
		for run := range 2 {
			for _, v := range g.inputs {
				data := make([]float32, size)
				for i := range data {
					data[i] = float32(g.random.IntN(modulus))
				}
				v.Bind(data)
			}
			want := g.naive()
			require.NoError(t, p.Run())
			for i, v := range results {
				require.True(t, slices.Equal(want[v], v.Data()), "seed %d, %d workers, run %d, result %d", seed, workers, run, i)
			}
		}
	}
}

func TestWorkIsMergedDroppedAndJoined(t *testing.T) {
	var b plan.Builder
	var calls []string
	add := func(name, family string, in *plan.Value) *plan.Value {
		return b.Add(plan.Step{Key: name, Family: family, Rows: 1, Shared: []*plan.Value{in}, Out: []int{size}, Run: func(t *plan.Task) {
			calls = append(calls, fmt.Sprint(name, " of ", len(t.Shared)))
		}})[0]
	}
	first := add("equal", "", b.Constant(1))
	require.Same(t, first, add("equal", "", b.Constant(1)))
	add("unused", "", b.Constant(1))
	kept := add("product", "f", b.Constant(0))
	total := b.Add(sum(1, kept, add("equal", "", b.Constant(1))))[0]
	for i := range 3 {
		total = b.Add(sum(1, total, add("product", "f", b.Constant(float32(1+i)))))[0]
	}
	spent := map[string]time.Duration{}
	require.NoError(t, b.Compile(1, total, kept).Profile(spent))
	assert.ElementsMatch(t, []string{"equal of 1", "product of 1", "product of 3"}, calls)
	assert.Len(t, spent, 3)
}

func TestAnErrorEndsOnlyItsRun(t *testing.T) {
	for _, workers := range []int{1, 4} {
		var b plan.Builder
		failure, after := errors.New("the last row failed"), 0
		v := b.Add(plan.Step{Key: "first", Rows: 60, Cost: 1 << 20, Out: []int{size}, Run: func(t *plan.Task) {
			if t.Hi == 60 {
				t.Err = failure
			}
		}})
		p := b.Compile(workers, b.Add(plan.Step{Key: "second", Rows: 1, Shared: v, Out: []int{1}, Run: func(*plan.Task) { after++ }})...)
		require.ErrorIs(t, p.Run(), failure)
		assert.Zero(t, after)
		failure = nil
		require.NoError(t, p.Run())
		assert.Equal(t, 1, after)
	}
}
