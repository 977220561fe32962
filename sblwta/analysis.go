package sblwta

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/sblwta/packed"
)

// Evaluate returns the percentage of a set that the model gets wrong, as [Model.Pack] would store it.
func (m *Model) Evaluate(ctx context.Context, set *datasets.Set) (float64, error) {
	n, err := m.stored()
	if err != nil {
		return 0, err
	}
	return evaluate(ctx, n, set)
}

func evaluate(ctx context.Context, n *packed.Network, set *datasets.Set) (float64, error) {
	p, err := n.Predictor()
	if err != nil {
		return 0, fmt.Errorf("sblwta: %w", err)
	}
	return ErrorRate(ctx, p, set)
}

// ErrorRate returns the percentage of a set that a packed classifier gets wrong.
func ErrorRate(ctx context.Context, p *packed.Predictor, set *datasets.Set) (float64, error) {
	if p == nil {
		return 0, errors.New("sblwta: the predictor is nil")
	}
	if err := model.CheckData(set, p.Input().Shape, p.Classes()); err != nil {
		return 0, fmt.Errorf("sblwta: %w", err)
	}
	mistakes, classes := 0, len(p.Classes())
	logits := make([]float32, model.BatchSize*classes)
	err := model.EachBatch(ctx, set, func(b *datasets.Batch, _ int) error {
		err := p.Logits(logits[:b.Size*classes], b.Images)
		mistakes += model.Mistakes(logits[:b.Size*classes], b.Labels)
		return err
	})
	return 100 * float64(mistakes) / float64(set.Len()), err
}

// Winners describes the competition in one layer of a classifier.
type Winners struct {
	Classes []string
	// Probability has the shape (classes, blocks, units): how often each unit wins its block for
	// the images of each class. It is zero for a class that has no images.
	Probability [][][]float64
}

// CountWinners runs a network on a labelled set, and records the winners of one layer, counted from 0.
func CountWinners(ctx context.Context, n *packed.Network, layer int, set *datasets.Set) (*Winners, error) {
	if n == nil {
		return nil, errors.New("sblwta: the network is nil")
	}
	p, err := n.Predictor()
	if err == nil {
		err = model.CheckData(set, n.Input.Shape, n.Classes)
	}
	if err == nil && (layer < 0 || layer >= len(n.Layers)) {
		err = fmt.Errorf("layer is %d, want 0 to %d", layer, len(n.Layers)-1)
	}
	if err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	l, w := n.Layers[layer], &Winners{Classes: slices.Clone(n.Classes)}
	for range n.Classes {
		w.Probability = append(w.Probability, slices.Collect(slices.Chunk(make([]float64, l.Blocks*l.Units), l.Units)))
	}
	contests := make([]float64, len(n.Classes)) // in each block
	err = model.EachBatch(ctx, set, func(b *datasets.Batch, _ int) error {
		units, err := p.Winners(layer, b.Images)
		for i, unit := range units {
			class := int(b.Labels[i/(len(units)/b.Size)])
			if w.Probability[class][i%l.Blocks][unit]++; i%l.Blocks == 0 {
				contests[class]++
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for class, blocks := range w.Probability {
		for _, block := range blocks {
			for unit := range block {
				block[unit] /= max(1, contests[class])
			}
		}
	}
	return w, nil
}

// Overlap returns, for each pair of classes, the share of the blocks in which the same unit wins most often.
// By chance alone it is 1/units. It is 0 for a class that has no images.
func (w *Winners) Overlap() [][]float64 {
	favourite := func(block []float64) int { return slices.Index(block, slices.Max(block)) }
	overlap := make([][]float64, len(w.Probability))
	for i, a := range w.Probability {
		for _, b := range w.Probability {
			same := 0
			for k := range a {
				if unit := favourite(a[k]); unit == favourite(b[k]) && min(a[k][unit], b[k][unit]) > 0 {
					same++
				}
			}
			overlap[i] = append(overlap[i], float64(same)/float64(len(a)))
		}
	}
	return overlap
}
