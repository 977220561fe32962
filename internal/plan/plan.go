package plan

import (
	"time"

	"github.com/x/apcn/internal/kernel"
)

// Plan is a compiled graph. It must not be run by two goroutines at once.
type Plan struct {
	stages  []*stage
	workers []*worker
}

type worker struct {
	task    Task
	scratch []float32
	spent   map[string]time.Duration // by step key, while profiling
	_       [64]byte
}

// Compile plans the computation of the results for at most the given number of workers.
// The builder must not be used afterwards.
func (b *Builder) Compile(workers int, results ...*Value) *Plan {
	for _, v := range results {
		v.kept = true
	}
	joinSums(needed(results))
	p := &Plan{stages: stagesOf(needed(results))}
	used := 1
	for _, st := range p.stages {
		counts := st.deal(workers)
		st.job = kernel.NewJob(counts, func(w, task int) { p.workers[w].run(st.tiles[task]) })
		used = max(used, len(counts))
	}
	scratch, operands := place(p.stages), 0
	for _, s := range b.steps {
		operands = max(operands, len(s.In), len(s.Shared), len(s.out))
	}
	for range used {
		list := func() [][]float32 { return make([][]float32, operands+8) } // padded, against false sharing
		p.workers = append(p.workers, &worker{task: Task{In: list(), Shared: list(), Out: list()}, scratch: kernel.Alloc(scratch)})
	}
	return p
}

// Run computes the results from the inputs as they are bound now.
func (p *Plan) Run() (err error) {
	team := kernel.Enlist()
	defer team.Release()
	for _, st := range p.stages {
		team.Run(st.job)
		for _, w := range p.workers {
			if w.task.Err != nil {
				err, w.task.Err = w.task.Err, nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Profile runs the plan once, and adds to spent the time that the workers took for each step key.
func (p *Plan) Profile(spent map[string]time.Duration) error {
	for _, w := range p.workers {
		w.spent = map[string]time.Duration{}
	}
	err := p.Run()
	for _, w := range p.workers {
		for key, d := range w.spent {
			spent[key] += d
		}
		w.spent = nil
	}
	return err
}

func (w *worker) run(at tile) {
	t, c := &w.task, at.chain
	t.Lo, t.Hi = at.lo, at.hi
	for _, s := range c.steps {
		if t.Err != nil {
			return
		}
		t.In = w.slice(t.In, s.In, c.rows, at.lo, at.hi)
		t.Shared = w.slice(t.Shared, s.Shared, 1, 0, 1)
		if s.Scatter {
			t.Out = w.slice(t.Out, s.out, 1, 0, 1)
		} else {
			t.Out = w.slice(t.Out, s.out, c.rows, at.lo, at.hi)
		}
		t.Scratch = w.scratch[c.scratch:][:s.Scratch]
		if w.spent == nil {
			s.Run(t)
			continue
		}
		start := time.Now()
		s.Run(t)
		w.spent[s.Key] += time.Since(start)
	}
}

// slice fills list with the pieces lo to hi of the values, each cut into the given number of rows.
func (w *worker) slice(list [][]float32, values []*Value, rows, lo, hi int) [][]float32 {
	list = list[:len(values)]
	for i, v := range values {
		width := v.size / rows
		if v.local {
			list[i] = w.scratch[v.offset:][:(hi-lo)*width]
		} else {
			list[i] = v.data[lo*width : hi*width]
		}
	}
	return list
}
