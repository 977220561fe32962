package kernel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Job is a set of independent tasks, which may be run many times.
type Job struct {
	do     func(worker, task int)
	queues []queue
}

// queue holds the tasks that one worker takes first, so that it meets the same data in each job.
type queue struct {
	next       atomic.Int32
	start, end int32
	_          [116]byte // a cache line pair of its own
}

// NewJob returns a job for len(counts) workers. Worker 0 starts on the first counts[0] tasks,
// worker 1 on the next counts[1], and so on; a worker that runs out takes from the others.
func NewJob(counts []int, do func(worker, task int)) *Job {
	j := &Job{do: do, queues: make([]queue, len(counts))}
	var end int32
	for i, n := range counts {
		j.queues[i].start, j.queues[i].end = end, end+int32(n)
		end += int32(n)
	}
	return j
}

func (j *Job) work(worker int) {
	for i := range j.queues {
		q := &j.queues[(worker+i)%len(j.queues)]
		for q.next.Load() < q.end {
			if task := q.next.Add(1) - 1; task < q.end {
				j.do(worker, int(task))
			}
		}
	}
}

// Team is the calling goroutine and, unless another caller has them, the process's helpers.
// On a team's threads denormal numbers count as zero, which keeps them from slowing a run.
type Team struct {
	mode    uint64
	helpers bool
}

// Enlist forms a team. The same goroutine must call [Team.Release].
func Enlist() Team {
	runtime.LockOSThread()
	return Team{flushDenormals(), pool.owner.TryLock()}
}

// Release ends the team.
func (t Team) Release() {
	if t.helpers {
		pool.owner.Unlock()
	}
	restoreDenormals(t.mode)
	runtime.UnlockOSThread()
}

// Helped reports whether the team has the helpers.
func (t Team) Helped() bool { return t.helpers }

// Run returns when every task of j is done. It never waits for a helper that has not
// begun a task, so it is not held up when there are more threads than free cores.
func (t Team) Run(j *Job) {
	for i := range j.queues {
		j.queues[i].next.Store(j.queues[i].start)
	}
	if !t.helpers || len(j.queues) == 1 {
		j.work(0)
		return
	}
	for len(pool.helpers) < len(j.queues)-1 {
		h := &helper{wake: make(chan struct{}, 1)}
		pool.helpers = append(pool.helpers, h)
		go h.serve(len(pool.helpers))
	}
	helpers := pool.helpers[:len(j.queues)-1]
	for _, h := range helpers {
		h.job = j
		if h.state.Swap(offered) == asleep {
			h.wake <- struct{}{}
		}
	}
	j.work(0)
	for _, h := range helpers {
		if !h.state.CompareAndSwap(offered, idle) {
			for w := (waiter{}); h.state.Load() == working; {
				if !w.spin() {
					time.Sleep(20 * time.Microsecond)
				}
			}
		}
		h.job = nil
	}
}

var pool struct {
	owner   sync.Mutex
	helpers []*helper
}

// The states of a helper.
const (
	idle int32 = iota
	offered
	working
	asleep
)

type helper struct {
	state atomic.Int32
	job   *Job
	wake  chan struct{}
	_     [104]byte
}

// serve takes the jobs that are offered, and sleeps when none has come for a moment.
func (h *helper) serve(worker int) {
	for {
		runtime.LockOSThread()
		mode := flushDenormals()
		for w := (waiter{}); ; {
			if h.state.Load() == offered && h.state.CompareAndSwap(offered, working) {
				h.job.work(worker)
				h.state.Store(idle)
				w = waiter{}
			} else if !w.spin() && h.state.CompareAndSwap(idle, asleep) {
				break
			}
		}
		restoreDenormals(mode)
		runtime.UnlockOSThread()
		<-h.wake
	}
}

// waiter spins for about as long as the gaps within a training step last.
type waiter struct {
	spins int
	since time.Time
}

const patience = 500 * time.Microsecond

// spin waits a moment, and reports false once it is time to sleep instead.
func (w *waiter) spin() bool {
	const eager = 256
	w.spins++
	switch {
	case w.spins < eager:
		pause()
	case w.spins == eager:
		w.since = time.Now()
	default:
		yieldCore()
		return time.Since(w.since) < patience
	}
	return true
}
