package nn

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/x/apcn/internal/array"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/op"
)

// Param is a named array that training changes. Every graph that uses it shares Data.
type Param struct {
	Name  string
	Shape []int
	Data  []float32
}

// Store holds a model's parameters apart from any graph. A parameter is made when a
// graph first asks for it, with a value that depends only on the seed and its name.
type Store struct {
	seed   uint64
	mu     sync.Mutex
	params []Param
	index  map[string]int
	sealed bool
}

// NewStore returns an empty store. The seed sets its initial values, and the noise of its graphs.
func NewStore(seed uint64) *Store { return &Store{seed: seed, index: map[string]int{}} }

// WithSeed returns a store with the same parameters, whose noise and new parameters come from another seed.
func (st *Store) WithSeed(seed uint64) *Store {
	st.mu.Lock()
	defer st.mu.Unlock()
	return &Store{seed: seed, params: slices.Clone(st.params), index: maps.Clone(st.index), sealed: st.sealed}
}

// Params returns the parameters in the order that they were made.
func (st *Store) Params() []Param {
	st.mu.Lock()
	defer st.mu.Unlock()
	return slices.Clone(st.params)
}

// Lookup returns the parameter with the given name, such as "hidden/w".
func (st *Store) Lookup(name string) (p Param, ok bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if i, ok := st.index[name]; ok {
		return st.params[i], true
	}
	return Param{}, false
}

// maxElements bounds one array, well above any that a CPU can train, so that a wrong size is an error.
const maxElements = 1 << 30

func checkShape(name string, shape []int) error {
	size := 1.0
	for _, n := range shape {
		size *= float64(n)
	}
	if size > maxElements {
		return fmt.Errorf("%s has shape %s, more than the limit of %d elements", name, op.Format(shape), maxElements)
	}
	return op.Positive("the shape of "+name, shape...)
}

func (st *Store) get(name string, init Init, shape []int) (Param, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if i, ok := st.index[name]; ok {
		if p := st.params[i]; !slices.Equal(p.Shape, shape) {
			return p, fmt.Errorf("parameter %s has shape %s, but this use needs %s", name, op.Format(p.Shape), op.Format(shape))
		}
		return st.params[i], nil
	}
	if st.sealed {
		return Param{}, fmt.Errorf("there is no parameter %s", name)
	}
	if err := checkShape("parameter "+name, shape); err != nil {
		return Param{}, err
	}
	p := Param{name, slices.Clone(shape), kernel.Alloc(array.Size(shape))}
	if init != nil {
		init(p.Data, st.key("parameter "+name))
	}
	if i := slices.IndexFunc(p.Data, func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }); i >= 0 {
		return Param{}, fmt.Errorf("parameter %s would start with the value %v", name, p.Data[i])
	}
	st.index[name], st.params = len(st.params), append(st.params, p)
	return p, nil
}

// key names the random stream for a purpose.
func (st *Store) key(purpose string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(purpose))
	return kernel.Fold(st.seed, h.Sum64())
}

// Init fills a new parameter, taking any randomness from key. A nil Init leaves zeros.
type Init func(data []float32, key uint64)

// Normal draws each element from a normal distribution.
func Normal(mean, deviation float64) Init {
	return func(data []float32, key uint64) {
		kernel.Normal.Draw(data, key, 0)
		kernel.Affine.Map(1, len(data), []float32{float32(deviation), float32(mean)}, kernel.Flat(data), kernel.Flat(data))
	}
}

// FanIn draws weights that multiply the deviation of a layer's inputs by gain.
func FanIn(inputs int, gain float64) Init { return Normal(0, gain/math.Sqrt(float64(inputs))) }

// Values repeats the given numbers until the parameter is full.
func Values(values ...float32) Init {
	return func(data []float32, _ uint64) {
		for len(data) > 0 && len(values) > 0 {
			data = data[copy(data, values):]
		}
	}
}
