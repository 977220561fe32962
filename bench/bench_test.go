package bench

import (
	"flag"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/apcn"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/sblwta"
)

var profile = flag.Int("kernels", 0, "list this many of the slowest kernels of each workload")

func benchmark(b *testing.B, workloads []Workload) {
	for _, w := range workloads {
		b.Run(w.Name, func(b *testing.B) {
			r, err := w.Begin()
			require.NoError(b, err)
			defer r.Stop()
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
				graph, err := w.Start()
				require.NoError(b, err)
				timings, err := graph.Machine.Profile(20)
				require.NoError(b, err)
				for _, t := range timings[:min(*profile, len(timings))] {
					b.Logf("%12v %s", t.Time, t.Kernel)
				}
			}
		})
	}
}

func BenchmarkWorkload(b *testing.B) { benchmark(b, Workloads()) }

// BenchmarkWide times shapes that the peers cannot express. The others are rows for ./compare.
func BenchmarkWide(b *testing.B) {
	benchmark(b, []Workload{
		Classifier("lenet300-3-units", 128, 28, 1, sblwta.LeNet300(3)),
		Classifier("lenet300-4-units", 128, 28, 1, sblwta.LeNet300(4)),
		Classifier("lenet300-8-units", 128, 28, 1, sblwta.LeNet300(8)),
		Classifier("lenet5-3-units", 128, 28, 1, sblwta.LeNet5(3)),
		Classifier("lenet5-4-units", 128, 28, 1, sblwta.LeNet5(4)),
		Classifier("lenet5-8-units", 128, 28, 1, sblwta.LeNet5(8)),
		APCN("apcn2-colour", 128, 32, 3, 64, 4),
	})
}

// BenchmarkGlimpse shows that the cost of 128 glimpses does not grow with the image.
func BenchmarkGlimpse(b *testing.B) {
	var workloads []Workload
	for _, side := range []int{28, 64, 256} {
		workloads = append(workloads, Workload{Name: strconv.Itoa(side), Batch: 128, Side: side, Channels: 1,
			build: func(s *nn.Scope, images, _ *gorgonia.Node) *gorgonia.Node {
				return glimpse.Sensor{Size: 7}.At(s, images, apcn.RandomStart(s, 128))
			},
		})
	}
	benchmark(b, workloads)
}
