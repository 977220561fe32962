package main

import (
	"fmt"
	"math"
	"time"

	"github.com/x/apcn/bench"
	"github.com/x/apcn/bench/internal/harness"
	"github.com/x/apcn/internal/kernel"
)

// measurement is one side's result on one workload.
type measurement struct {
	Seconds float64 `json:"seconds"` // of the median step
	About   string  `json:"about"`   // the library's version and settings
	peak    int64   // resident bytes, or 0 if unknown
}

// measure times our side, as peers/bench.py times a peer.
func measure(workload string, seconds float64) (m measurement, err error) {
	w, err := bench.Lookup(workload)
	if err != nil {
		return m, err
	}
	r, err := w.Begin()
	if err != nil {
		return m, err
	}
	defer r.Stop()
	var taken []float64
	for _, phase := range []struct {
		steps   int
		seconds float64
	}{{1, 0}, {3, seconds / 4}, {5, seconds}} { // the first step, the warm-up, and those that count
		if taken, err = times(r.Step, phase.steps, phase.seconds); err != nil {
			return m, err
		}
	}
	about, err := harness.About()
	return measurement{Seconds: harness.Median(taken), About: about}, err
}

// times times at least that many steps, for at least that long.
func times(step func() (float32, error), steps int, seconds float64) (taken []float64, err error) {
	for begin := time.Now(); len(taken) < steps || time.Since(begin).Seconds() < seconds; {
		start := time.Now()
		value, err := step()
		taken = append(taken, time.Since(start).Seconds())
		if err != nil {
			return nil, err
		}
		if !(math.Abs(float64(value)) <= math.MaxFloat32) {
			return nil, fmt.Errorf("a step returned %v", value)
		}
	}
	return taken, nil
}

// gemmRate returns the best GFLOP/s of one core on a few products that fit its cache.
func gemmRate(seconds float64) (best float64) {
	shapes := [][3]int{{96, 64, 128}, {96, 256, 256}, {384, 256, 256}}
	for _, shape := range shapes {
		m, n, k := shape[0], shape[1], shape[2]
		a := kernel.Strided{Data: kernel.Alloc(m * k), Row: k, Col: 1}
		b, c := kernel.View{Data: kernel.Alloc(k * n), Stride: n}, kernel.View{Data: kernel.Alloc(m * n), Stride: n}
		kernel.Normal.Draw(a.Data, 1, 0)
		kernel.Normal.Draw(b.Data, 2, 0)
		repeats := 1 + 1e8/(m*n*k) // about a millisecond
		for begin := time.Now(); time.Since(begin).Seconds() < seconds/float64(len(shapes)); {
			start := time.Now()
			for range repeats {
				kernel.Gemm(m, n, k, a, b, kernel.View{}, c)
			}
			best = max(best, 2*float64(repeats*m*n*k)/float64(time.Since(start).Nanoseconds()))
		}
	}
	return best
}
