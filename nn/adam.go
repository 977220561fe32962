package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
)

// Adam is the Adam optimiser with gradient clipping, as a [gorgonia.Solver].
// It knows a weight by its name, or else by its place in the list, so one Adam serves
// all the graphs of a [Store]. Its fields may change between steps.
type Adam struct {
	// Rate is the learning rate.
	Rate float64
	// Beta1, Beta2 and Epsilon are 0.9, 0.999 and 1e-8 when zero.
	Beta1, Beta2, Epsilon float64
	// Clip, unless zero, is the largest norm of all the gradients together.
	Clip float64
	// Decay shrinks each matrix by Rate·Decay of itself at each step, as in AdamW.
	Decay float64
	// Decays, unless nil, says which of the matrices do.
	Decays func(name string) bool
	// Scale, unless nil, returns a factor on the rate of the named weight. With 0, the weight is frozen.
	Scale func(name string) float64
	// Muon, unless nil, says which matrices take Muon's steps instead: their momentum, made orthogonal.
	// That often learns faster, and costs about 4·m·n² + 25·n³ operations on one thread, for sides m ≥ n.
	Muon func(name string) bool

	muons   map[string]*muon
	steps   [1]float32 // stops counting at 2²⁴, when the bias corrections have long been 1
	moments map[string][2][]float32
	weights []weight
	taken   map[*float32]bool // the gradients of this step
	pieces  []piece
	jobs    [2]*kernel.Job // measure, then update
}

var _ gorgonia.Solver = (*Adam)(nil)

// weight is a parameter during one step.
type weight struct {
	name       string
	matrix     bool
	muon       *muon // nil for Adam's own steps
	w, g, m, v []float32
	settings   [6]float32
}

// piece is a range of one weight: a task for one thread.
type piece struct {
	weight, lo, hi int
	squares        float64
}

const pieceSize = 1 << 14

// unnamed is what Gorgonia calls every input that was given no name.
var unnamed = new(gorgonia.Node).Name()

// Step updates the weights from their gradients, and clears the gradients.
// If a gradient is not finite, it returns an error and changes nothing.
func (a *Adam) Step(model []gorgonia.ValueGrad) error {
	beta1, beta2, epsilon := cmp.Or(a.Beta1, 0.9), cmp.Or(a.Beta2, 0.999), cmp.Or(a.Epsilon, 1e-8)
	if !(min(a.Rate, beta1, beta2, epsilon, a.Clip, a.Decay) >= 0 && max(beta1, beta2) < 1 && max(a.Rate, a.Decay) < math.MaxFloat32) {
		return fmt.Errorf("nn: Adam has Rate %v, Beta1 %v, Beta2 %v, Epsilon %v, Clip %v and Decay %v: want finite numbers, none negative, and the betas below 1",
			a.Rate, beta1, beta2, epsilon, a.Clip, a.Decay)
	}
	if err := a.gather(model); err != nil || len(model) == 0 {
		return err
	}
	team := kernel.Enlist()
	defer team.Release()
	team.Run(a.jobs[0])
	var squares float64
	for _, p := range a.pieces {
		if squares += p.squares; !(squares <= math.MaxFloat64) {
			return fmt.Errorf("nn: the gradient of %s is not finite", a.weights[p.weight].name)
		}
	}
	clip := 1.0
	if norm := math.Sqrt(squares); a.Clip > 0 && norm > a.Clip {
		clip = a.Clip / norm
	}
	step := a.steps[0] + 1
	root2 := math.Sqrt(1 - math.Pow(beta2, float64(step)))
	correction := root2 / (1 - math.Pow(beta1, float64(step)))
	for i := range a.weights {
		w, rate, keep := &a.weights[i], a.Rate, 1.0
		if a.Scale != nil {
			scale := a.Scale(w.name)
			if !(scale >= 0 && scale < math.MaxFloat32) {
				return fmt.Errorf("nn: Adam: Scale gives %v for %s, want a finite number of at least 0", scale, w.name)
			}
			rate *= scale
		}
		if w.muon != nil {
			w.muon.rate = float32(rate)
		}
		if w.matrix && (a.Decays == nil || a.Decays(w.name)) {
			keep -= rate * a.Decay
		}
		w.settings = [...]float32{float32(clip), float32(beta1), float32(beta2), float32(rate * correction), float32(epsilon * root2), float32(keep)}
	}
	a.steps[0] = step
	team.Run(a.jobs[1])
	return nil
}

// gather finds the memory of each weight, and cuts the work up anew if the weights are not those of the last step.
func (a *Adam) gather(model []gorgonia.ValueGrad) error {
	same := len(model) == len(a.weights) && a.jobs[0] != nil
	a.weights = slices.Grow(a.weights[:0], len(model))[:len(model)]
	for i, vg := range model {
		w, err := a.find(i, vg)
		if err != nil {
			a.weights = nil
			return fmt.Errorf("nn: Adam: weight %s: %w", w.name, err)
		}
		same = same && w.name == a.weights[i].name
		a.weights[i] = w
	}
	if !same {
		named := map[string]bool{}
		for _, w := range a.weights {
			if named[w.name] {
				a.weights = nil
				return fmt.Errorf("nn: Adam: two weights are called %s", w.name)
			}
			named[w.name] = true
		}
		a.share()
	}
	a.separate()
	return nil
}

// separate copies a gradient that is also an earlier weight's, as those of a + b are on the TapeMachine.
func (a *Adam) separate() {
	if clear(a.taken); a.taken == nil {
		a.taken = map[*float32]bool{}
	}
	for i := range a.weights {
		g := &a.weights[i].g
		if first := unsafe.SliceData(*g); a.taken[first] {
			*g = slices.Clone(*g)
		} else {
			a.taken[first] = true
		}
	}
}

// isSeed reports whether grad is the constant 1 from which Gorgonia starts the gradients of every graph.
func isSeed(weight *gorgonia.Node, grad gorgonia.Value) bool {
	d := weight.Deriv()
	return d != nil && d.Op() != nil && d.Op().Arity() == 0 && d.Value() == grad
}

func (a *Adam) find(i int, vg gorgonia.ValueGrad) (w weight, err error) {
	n, isNode := vg.(*gorgonia.Node)
	if vg == nil || isNode && n == nil {
		return weight{name: fmt.Sprint("#", i)}, errors.New("it is nil")
	}
	if named, ok := vg.(gorgonia.Namer); ok {
		w.name = named.Name()
	}
	if w.name == "" || w.name == unnamed {
		w.name = fmt.Sprint("#", i)
	}
	if t, ok := vg.Value().(*tensor.Dense); ok && op.Strided(t) {
		return w, errors.New("it is a strided view, which cannot be updated in place")
	}
	if w.w, err = op.Floats(vg.Value(), Any); err != nil {
		return w, err
	}
	grad, err := vg.Grad()
	if err != nil {
		return w, err
	}
	if w.g, err = op.Floats(grad, len(w.w)); err != nil {
		return w, fmt.Errorf("its gradient: %w", err)
	}
	if isNode && isSeed(n, grad) {
		w.g = slices.Clone(w.g) // to be cleared in its place
	}
	w.matrix = len(vg.Value().Shape()) > 1
	if shape := vg.Value().Shape(); w.matrix && a.Muon != nil && a.Muon(w.name) {
		if w.muon = a.muons[w.name]; w.muon == nil {
			if a.muons == nil {
				a.muons = map[string]*muon{}
			}
			w.muon = newMuon(len(w.w), shape[len(shape)-1])
			a.muons[w.name] = w.muon
		}
	}
	if w.m, w.v = a.momentsOf(w.name, len(w.w)); len(w.m) != len(w.w) {
		return w, fmt.Errorf("it has %d elements, but had %d at an earlier step", len(w.w), len(w.m))
	}
	return w, nil
}

func (a *Adam) momentsOf(name string, size int) (m, v []float32) {
	pair, ok := a.moments[name]
	if !ok {
		if a.moments == nil {
			a.moments = map[string][2][]float32{}
		}
		pair = [2][]float32{kernel.Alloc(size), kernel.Alloc(size)}
		a.moments[name] = pair
	}
	return pair[0], pair[1]
}

// share cuts the weights into pieces. Each thread gets the same part of every
// weight, as it does in package vm, so that it finds its gradients in its own cache.
func (a *Adam) share() {
	total := 0
	for _, w := range a.weights {
		total += len(w.w)
	}
	hands := make([][]int, min(runtime.GOMAXPROCS(0), 1+total/pieceSize))
	a.pieces = nil
	for i, w := range a.weights {
		for lo := 0; lo < len(w.w); lo += pieceSize {
			hi := min(lo+pieceSize, len(w.w))
			thread := int64(lo+hi-1) / 2 * int64(len(hands)) / int64(len(w.w))
			hands[thread], a.pieces = append(hands[thread], len(a.pieces)), append(a.pieces, piece{weight: i, lo: lo, hi: hi})
		}
	}
	var counts []int
	for _, hand := range hands {
		counts = append(counts, len(hand))
	}
	tasks := slices.Concat(hands...)
	a.jobs[0] = kernel.NewJob(counts, func(_, task int) {
		p := &a.pieces[tasks[task]]
		p.squares = kernel.SumSquares(a.weights[p.weight].g[p.lo:p.hi])
	})
	updates, shares := a.updates(hands)
	a.jobs[1] = kernel.NewJob(shares, func(_, task int) {
		p := updates[task]
		at := &a.weights[p.weight]
		if at.muon != nil {
			at.muon.step(at, at.settings[0], at.settings[1], at.settings[5])
			return
		}
		w, g, m, v := kernel.Flat(at.w[p.lo:]), kernel.Flat(at.g[p.lo:]), kernel.Flat(at.m[p.lo:]), kernel.Flat(at.v[p.lo:])
		kernel.Adam.Map(1, p.hi-p.lo, at.settings[:], w, g, m, v, w, g, m, v)
	})
}

// updates returns the tasks of an update, and how many each thread has. A matrix that takes
// Muon's steps is one task; those come first, the dearest going to the thread that has least.
func (a *Adam) updates(hands [][]int) (tasks []piece, counts []int) {
	whole := slices.DeleteFunc(slices.Clone(a.pieces), func(p piece) bool { return p.lo > 0 || a.weights[p.weight].muon == nil })
	cost := func(p piece) int { return a.weights[p.weight].muon.cost() }
	slices.SortStableFunc(whole, func(p, q piece) int { return cost(q) - cost(p) })
	dealt, loads := make([][]piece, len(hands)), make([]int, len(hands))
	for _, p := range whole {
		thread := slices.Index(loads, slices.Min(loads))
		dealt[thread], loads[thread] = append(dealt[thread], p), loads[thread]+cost(p)
	}
	for thread, hand := range hands {
		for _, i := range hand {
			if p := a.pieces[i]; a.weights[p.weight].muon == nil {
				dealt[thread] = append(dealt[thread], p)
			}
		}
		counts = append(counts, len(dealt[thread]))
	}
	return slices.Concat(dealt...), counts
}

// State returns the optimiser's own memory for the given parameters: what a checkpoint
// must save, and write back into, for a run to continue exactly.
func (a *Adam) State(params []Param) []Param {
	state := []Param{{"adam/steps", []int{1}, a.steps[:]}}
	for _, p := range params {
		m, v := a.momentsOf(p.Name, len(p.Data))
		state = append(state, Param{"adam/m/" + p.Name, p.Shape, m}, Param{"adam/v/" + p.Name, p.Shape, v})
	}
	return state
}
