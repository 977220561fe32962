package bench

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/train"
	"github.com/x/apcn/viz"
)

func sample(b *testing.B) *datasets.Set {
	data, err := datasets.Sample()
	require.NoError(b, err)
	return data.Train
}

// BenchmarkPlan times building a workload's graph, differentiating it and planning it.
func BenchmarkPlan(b *testing.B) {
	for _, w := range Workloads() {
		b.Run(w.Name, func(b *testing.B) {
			for b.Loop() {
				_, err := w.Start()
				require.NoError(b, err)
			}
		})
	}
}

// BenchmarkFit reports the time of a step inside Fit, with batching and augmentation: the median
// over the first and over the last third of the epochs. A classifier's gates are never settled.
func BenchmarkFit(b *testing.B) {
	set := sample(b).Head(40 * 128)
	type fitter interface {
		Fit(context.Context, *datasets.Set, train.Options) (*train.History, error)
	}
	classifier := func(hidden sblwta.Stack) func() (fitter, error) {
		return func() (fitter, error) {
			c := sblwta.Paper(set.Prep(), set.Classes(), hidden)
			c.Cut = 1
			return sblwta.New(c)
		}
	}
	for _, c := range []struct {
		name   string
		epochs int
		model  func() (fitter, error)
	}{
		{"apcn2-mnist", 9, func() (fitter, error) { return apcn.New(apcn.Paper(set.Prep())) }},
		{"lenet300", 100, classifier(sblwta.LeNet300(2))},
		{"lenet5", 12, classifier(sblwta.LeNet5(2))},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				m, err := c.model()
				require.NoError(b, err)
				h, err := m.Fit(b.Context(), set, train.Options{Epochs: c.epochs, BatchSize: 128, Augment: train.Augment{Shift: 1}})
				require.NoError(b, err)
				perStep := func(epochs []train.Epoch) float64 {
					slices.SortFunc(epochs, func(a, b train.Epoch) int { return cmp.Compare(a.Seconds, b.Seconds) })
					return 1000 * epochs[len(epochs)/2].Seconds / 40
				}
				b.ReportMetric(perStep(h.Epochs[:c.epochs/3]), "early-ms/step")
				b.ReportMetric(perStep(h.Epochs[c.epochs*2/3:]), "late-ms/step")
			}
		})
	}
}

// BenchmarkModel times the calls of the ready-made APCN.
func BenchmarkModel(b *testing.B) {
	set, path := sample(b), filepath.Join(b.TempDir(), "model.safetensors")
	m, err := apcn.New(apcn.Paper(set.Prep()))
	require.NoError(b, err)
	require.NoError(b, m.Save(path))
	tree, err := m.Parse(set.Image(0))
	require.NoError(b, err)
	for _, c := range []struct {
		name string
		call func() (any, error)
	}{
		{"Parse", func() (any, error) { return m.Parse(set.Image(0)) }},
		{"Evaluate-1280", func() (any, error) { return m.Evaluate(b.Context(), set.Head(1280)) }},
		{"Save", func() (any, error) { return nil, m.Save(path) }},
		{"Open", func() (any, error) { return apcn.Open(path) }},
		{"Draw", func() (any, error) { return viz.Strategy(tree) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				_, err := c.call()
				require.NoError(b, err)
			}
		})
	}
}
