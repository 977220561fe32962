package packed

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
)

func eachNetwork(b *testing.B, bench func(b *testing.B, n *Network)) {
	b.Helper()
	b.Run("lenet300", func(b *testing.B) { bench(b, leNet300()) })
	b.Run("lenet5", func(b *testing.B) { bench(b, leNet5()) })
	b.Run("convnet", func(b *testing.B) { bench(b, convNet()) })
}

// benchInputs returns 1,000 inputs: real digits where they fit, since their zeros matter.
func benchInputs(b *testing.B, n *Network) []float32 {
	b.Helper()
	if n.Input != digits {
		return randomInputs(n, 1000)
	}
	data, err := datasets.Sample()
	require.NoError(b, err)
	indices := make([]int, 1000)
	for i := range indices {
		indices[i] = i % data.Train.Len()
	}
	var batch datasets.Batch
	data.Train.Fill(&batch, indices)
	return batch.Images
}

func BenchmarkLogits(b *testing.B) {
	eachNetwork(b, func(b *testing.B, n *Network) {
		p, inputs := predictor(b, n), benchInputs(b, n)
		for _, size := range []int{1, 1000} {
			b.Run(fmt.Sprint("batch=", size), func(b *testing.B) {
				batches, dst := slices.Collect(slices.Chunk(inputs, size*n.input().size())), make([]float32, size*len(n.Classes))
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if err := p.Logits(dst, batches[i%len(batches)]); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	eachNetwork(b, func(b *testing.B, n *Network) {
		data := marshal(b, n)
		for b.Loop() {
			if _, err := Load(data); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(len(data)), "file-bytes")
	})
}
