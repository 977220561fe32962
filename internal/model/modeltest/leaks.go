package modeltest

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/train"
)

// live returns the bytes that are in use.
func live() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools empty in two cycles
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// Both measurements fall after any change of phase. The history grows by 48 bytes an epoch.
func (k Kind[M]) flatMemory(t *testing.T) {
	o, heap := Options(500, 4), map[int]float64{}
	o.Validation, o.Dir, o.TensorBoard = 0.25, t.TempDir(), true
	o.OnEpoch = func(e train.Epoch) {
		if e.Epoch == 300 || e.Epoch == 500 {
			heap[e.Epoch] = live()
		}
	}
	Fit(t, k.make(t, 1), Bars(t, 12), o)
	require.Less(t, heap[500]-heap[300], 200*256.0, "bytes gained in 200 epochs")
}

func (k Kind[M]) leavesNothing(t *testing.T) {
	set, o := Bars(t, 12), Options(2, 9)
	o.Validation, o.TensorBoard = 0.25, true
	stopped, stop := context.WithCancel(t.Context())
	stop()
	use := func() {
		m := k.make(t, 1)
		o.Dir = t.TempDir()
		_, err := m.Fit(stopped, set, o)
		require.ErrorIs(t, err, context.Canceled)
		Fit(t, m, set, o)
		if k.Use != nil {
			require.NoError(t, k.Use(m, set.Image(0)))
		}
	}
	use() // the threads of the kernels start once, and stay
	goroutines, heap := runtime.NumGoroutine(), live()
	const models = 5
	for range models {
		use()
	}
	for wait := 0; runtime.NumGoroutine() > goroutines && wait < 200; wait++ {
		time.Sleep(10 * time.Millisecond)
	}
	require.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
	require.Less(t, (live()-heap)/models, 32768.0, "bytes that a dropped model leaves")
}
