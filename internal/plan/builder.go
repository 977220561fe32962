package plan

import "fmt"

// Value is an array of float32: an input, or an output of a step.
type Value struct {
	id, size int
	step     *step
	readers  []*step // with repeats
	kept     bool
	local    bool   // lives in the scratch of a worker, one tile at a time
	heir     *Value // the value that overwrites this one, in its memory
	offset   int
	data     []float32
}

// Bind gives an input its data, for the following runs.
func (v *Value) Bind(data []float32) { v.data = data[:v.size] }

// Data returns the memory of an input, or of a result of a compiled plan.
func (v *Value) Data() []float32 { return v.data }

// Step describes a kernel call that can be shared out by rows.
type Step struct {
	// Key names the computation. Steps with equal keys, operands and sizes are one step.
	Key string
	// Rows is the number of equal, consecutive pieces into which In and the outputs divide.
	Rows int
	// In are read only at the rows being computed, and Shared are read whole.
	In, Shared []*Value
	// Out holds the sizes of the outputs.
	Out []int
	// Run computes some of the rows.
	Run func(*Task)

	// Cost is roughly the cycles that all the rows take.
	Cost int
	// Grain is the number of rows that Run needs to reach full speed.
	Grain int
	// Bulky rows are so large that they should not share a chain with a step of small rows that has a Grain.
	Bulky bool
	// Scatter gives Run its outputs whole, for a step whose rows are not theirs.
	Scatter bool
	// InPlace is the number of leading In of which any may share its memory with the first output.
	InPlace int
	// Scratch is the size of the working memory that Run needs.
	Scratch int

	// Family marks a step whose Run sums over its operands: given those of several steps of the
	// family one after the other, and the sum of their Scratch, it yields the sum of their outputs.
	Family string
	// Adds marks the step that adds up its In.
	Adds bool
}

// Task is one call of a step's Run. In and Out hold only the rows from Lo to Hi.
type Task struct {
	Lo, Hi          int
	In, Shared, Out [][]float32
	Scratch         []float32
	// Err is set by a Run that fails.
	Err error
}

// Rows returns the number of rows to compute.
func (t *Task) Rows() int { return t.Hi - t.Lo }

type step struct {
	Step
	order int
	out   []*Value
	stage int // counted back from the last
	link  *step
}

// operands returns In and then Shared.
func (s *step) operands() []*Value { return append(s.In[:len(s.In):len(s.In)], s.Shared...) }

// Builder collects the steps of one plan. Its zero value is ready for use.
type Builder struct {
	values    int
	steps     map[string]*step
	constants map[string]*Value
}

// Input returns a new value that [Value.Bind] supplies.
func (b *Builder) Input(size int) *Value {
	b.values++
	return &Value{id: b.values, size: size}
}

// Constant returns a value that holds the given numbers, and keeps them.
func (b *Builder) Constant(data ...float32) *Value {
	key := fmt.Sprint(data)
	if b.constants[key] == nil {
		if b.constants == nil {
			b.constants = map[string]*Value{}
		}
		b.constants[key] = b.Input(len(data))
		b.constants[key].Bind(data)
	}
	return b.constants[key]
}

// Add appends s, unless there is an equal step already, and returns its outputs.
func (b *Builder) Add(s Step) []*Value {
	key := fmt.Append(nil, s.Key, "|", s.Rows, s.Out, len(s.In))
	added := &step{Step: s, order: len(b.steps)}
	for _, v := range added.operands() {
		key = fmt.Append(key, " ", v.id)
	}
	if old, ok := b.steps[string(key)]; ok {
		return old.out
	}
	for _, size := range s.Out {
		v := b.Input(size)
		v.step = added
		added.out = append(added.out, v)
	}
	if b.steps == nil {
		b.steps = map[string]*step{}
	}
	b.steps[string(key)] = added
	return added.out
}

// IsInput reports whether v is an input or a constant, which no step computes.
func (v *Value) IsInput() bool { return v.step == nil }
