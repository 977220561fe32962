package apcn_test

import (
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model/modeltest"
)

// BenchmarkInference times the model in the file $APCN_MODEL, with its halting as saved and switched off.
// One op is a pass over the same 1,024 test images of Omniglot, since what halting saves depends on the image.
//
//	APCN_MODEL=out/omniglot-transfer/model.safetensors go test -run '^$' -bench Inference .
func BenchmarkInference(b *testing.B) {
	path := os.Getenv("APCN_MODEL")
	if path == "" {
		b.Skip("set APCN_MODEL to the file of a model for Omniglot")
	}
	saved, err := apcn.Open(path)
	require.NoError(b, err)
	c := saved.Config()
	if c.Network.Canvas != nil {
		c.Network.Canvas.Halt = 0
	}
	steady, err := saved.Adapt(c)
	require.NoError(b, err)

	b.Setenv("APCN_OFFLINE", "1")
	data, err := datasets.Omniglot(b.Context())
	if errors.Is(err, fs.ErrNotExist) {
		b.Skipf("needs the full data: %v", err)
	}
	require.NoError(b, err)
	require.Equal(b, data.Shape(), c.Input.Shape, "the model's input")
	indices := make([]int, 1024)
	for i := range indices {
		indices[i] = i * data.Test.Len() / len(indices) // the set is sorted by class
	}
	set, err := data.Test.Subset(indices)
	require.NoError(b, err)

	b.Run("halting=saved", func(b *testing.B) { benchmarkInference(b, saved, set) })
	b.Run("halting=off", func(b *testing.B) { benchmarkInference(b, steady, set) })
}

func benchmarkInference(b *testing.B, m *apcn.Model, set *datasets.Set) {
	trees, err := m.ParseAll(b.Context(), set)
	require.NoError(b, err)
	inputs, images, glimpses := modeltest.Inputs(set), make([]image.Image, set.Len()), 0
	for i, tree := range trees {
		if images[i], glimpses = set.Image(i), glimpses+len(tree.Glimpses()); tree.First != nil {
			glimpses++
		}
	}
	run := func(name string, pass func() error) {
		b.Run(name, func(b *testing.B) {
			require.NoError(b, pass()) // which plans the graphs
			for b.Loop() {
				require.NoError(b, pass())
			}
			b.ReportMetric(1e6*b.Elapsed().Seconds()/float64(b.N*set.Len()), "µs/image")
			b.ReportMetric(float64(glimpses)/float64(set.Len()), "glimpses/image")
		})
	}
	var dst []float32
	for _, batch := range []int{1, 128} {
		run(fmt.Sprint("Answers/batch=", batch), func() (err error) {
			for chunk := range slices.Chunk(inputs, batch*set.Shape().Size()) {
				if dst, err = m.Answers(dst[:0], chunk); err != nil {
					return err
				}
			}
			return nil
		})
	}
	run("Parse/batch=1", func() error {
		for _, img := range images {
			if _, err := m.Parse(img); err != nil {
				return err
			}
		}
		return nil
	})
	run("Parse/batch=128", func() error {
		_, err := m.ParseAll(b.Context(), set)
		return err
	})
}
