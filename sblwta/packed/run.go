package packed

import (
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/x/apcn/internal/kernel"
)

// A chunk of inputs is enough to reuse the weights, and few enough to stay in the cache.
const (
	maxChunk    = 48
	chunkValues = 1 << 17
)

// buffer names a part of the scratch memory.
type buffer int

const (
	evenBuffer buffer = iota // the outputs of the layers, in turn
	oddBuffer
	gatherBuffer
	shiftBuffer
	productBuffer
	spareBuffer
	buffers
)

// scratch is the memory of one goroutine. It grows to what the calls need.
type scratch struct {
	buffers [buffers][]float32
	batch   *batch
	crew    *crew
	team    kernel.Team // that may share the work of one input, or the zero value
}

// get returns n values with whatever was left in them.
func (s *scratch) get(b buffer, n int) []float32 {
	if len(s.buffers[b]) < n {
		s.buffers[b] = kernel.Alloc(n)
	}
	return s.buffers[b][:n]
}

func forward(stages []stage, x kernel.View, n int, s *scratch) kernel.View {
	for i, stage := range stages {
		x = stage.forward(x, n, evenBuffer+buffer(i%2), s)
	}
	return x
}

// run computes the logits of n inputs, and reports whether both are all finite.
func (p *Predictor) run(dst, inputs []float32, n int) bool {
	// A team treats denormals as 0, so one input needs it too if it is to give the same bits.
	team, s := kernel.Enlist(), p.scratch.Get().(*scratch)
	defer team.Release()
	defer p.scratch.Put(s)
	if n <= p.chunk {
		s.team = team
		defer func() { s.team = kernel.Team{} }()
		return n == 0 || p.runChunk(dst, inputs, n, s)
	}
	if workers := runtime.GOMAXPROCS(0); s.batch == nil || len(s.batch.scratch) != workers {
		s.batch = p.newBatch(workers)
	}
	b := s.batch
	b.dst, b.inputs = dst, inputs
	b.next.Store(0)
	team.Run(b.job)
	b.dst, b.inputs = nil, nil
	return !b.failed.Swap(false)
}

func (p *Predictor) runChunk(dst, inputs []float32, n int, s *scratch) bool {
	inputsFinite := allFinite(inputs)
	y, classes := forward(p.stages, kernel.View{Data: inputs, Stride: len(inputs) / n}, n, s), len(dst)/n
	// Adding 0 turns −0 into 0.
	kernel.Affine.Map(n, classes, identity, y, kernel.View{Data: dst, Stride: classes})
	return inputsFinite && allFinite(dst)
}

var (
	identity = []float32{1, 0}
	zeros    [1024]float32
)

// allFinite multiplies x by 0, which gives NaN for NaN and for infinity.
func allFinite(x []float32) bool {
	var sum [1]float32
	for len(x) > 0 && sum[0] == 0 {
		n := min(len(x), len(zeros))
		kernel.Dots(sum[:], kernel.Flat(x), zeros[:n])
		x = x[n:]
	}
	return sum[0] == 0
}

// batch shares the chunks of one call among workers.
type batch struct {
	job         *kernel.Job
	scratch     []scratch // by worker
	dst, inputs []float32
	next        atomic.Int64 // the first input that no worker has taken
	failed      atomic.Bool
}

func (p *Predictor) newBatch(workers int) *batch {
	b := &batch{scratch: make([]scratch, workers)}
	size, classes := p.network.input().size(), len(p.network.Classes)
	b.job = kernel.NewJob(slices.Repeat([]int{1}, workers), func(worker, _ int) {
		for total := len(b.dst) / classes; ; {
			i := int(b.next.Add(int64(p.chunk))) - p.chunk
			n := min(p.chunk, total-i)
			if n <= 0 {
				return
			}
			if !p.runChunk(b.dst[i*classes:][:n*classes], b.inputs[i*size:][:n*size], n, &b.scratch[worker]) {
				b.failed.Store(true)
			}
		}
	})
	return b
}

// crew shares the positions of one convolution among workers.
type crew struct {
	job     *kernel.Job
	scratch []scratch // by worker
	work    products
}

// share does the work with the scratch's team, and reports false if that has no helpers.
func (s *scratch) share(work products) bool {
	const most, unit = 4, 64 // workers, and the positions that a tile of a product takes
	workers := min(most, runtime.GOMAXPROCS(0))
	if workers == 1 || !s.team.Helped() {
		return false
	}
	if s.crew == nil || len(s.crew.scratch) != workers {
		c := &crew{scratch: make([]scratch, workers)}
		c.job = kernel.NewJob(slices.Repeat([]int{1}, workers), func(worker, part int) {
			positions := c.work.product.area()
			size := kernel.RoundUp((positions+workers-1)/workers, unit)
			if lo := part * size; lo < positions {
				c.work.add(lo, min(lo+size, positions), &c.scratch[worker])
			}
		})
		s.crew = c
	}
	s.crew.work = work
	s.team.Run(s.crew.job)
	return true
}
