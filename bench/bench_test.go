package bench

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
)

var profile = flag.Int("kernels", 0, "list this many of the slowest kernels of each workload")

func benchmark(b *testing.B, workloads []Workload) {
	for _, w := range workloads {
		b.Run(w.Name, func(b *testing.B) {
			r, err := w.Start()
			require.NoError(b, err)
			step := func() {
				if _, err := r.Step(); err != nil {
					b.Fatal(err)
				}
			}
			for range 3 {
				step()
			}
			b.ReportAllocs()
			for b.Loop() {
				step()
			}
			if *profile > 0 {
				timings, err := r.Machine.Profile(20)
				require.NoError(b, err)
				for _, t := range timings[:min(*profile, len(timings))] {
					b.Logf("%12v %s", t.Time, t.Kernel)
				}
			}
		})
	}
}

func BenchmarkWorkload(b *testing.B) { benchmark(b, Workloads()) }
