package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/viz"
)

const bins = 15

// method is a way to predict, with the kinds of doubt that it has.
type method struct {
	name    string
	predict func(context.Context, *datasets.Set) ([]sblwta.Belief, error)
	doubts  []doubt
}

type doubt struct {
	name string
	of   func(sblwta.Belief) float64
}

var (
	entropy     = doubt{"entropy", func(b sblwta.Belief) float64 { return b.Entropy }}
	information = doubt{"mutual information", func(b sblwta.Belief) float64 { return b.MutualInformation }}
)

// single returns the predictions of one deterministic network.
func single(p *packed.Predictor) func(context.Context, *datasets.Set) ([]sblwta.Belief, error) {
	return func(ctx context.Context, set *datasets.Set) (beliefs []sblwta.Belief, err error) {
		classes := len(p.Classes())
		err = model.EachBatch(ctx, set, func(batch *datasets.Batch, _ int) error {
			probabilities, wide := make([]float32, batch.Size*classes), make([]float64, classes)
			err := p.Probabilities(probabilities, batch.Images)
			for row := range slices.Chunk(probabilities, classes) {
				for class, v := range row {
					wide[class] = float64(v)
				}
				label := floats.MaxIdx(wide)
				beliefs = append(beliefs, sblwta.Belief{Prediction: packed.Prediction{Label: label, Probability: row[label]}, Entropy: stat.Entropy(wide)})
			}
			return err
		})
		return beliefs, err
	}
}

// score returns the method's row of the table, and a ROC curve for each of its doubts.
func (m method) score(ctx context.Context, known, foreign *datasets.Set) (row string, curves []viz.Series, err error) {
	inside, errInside := m.predict(ctx, known)
	outside, errOutside := m.predict(ctx, foreign)
	if err := errors.Join(errInside, errOutside); err != nil {
		return "", nil, err
	}
	confidence, correct, mistakes := make([]float64, len(inside)), make([]bool, len(inside)), 0.0
	for i, b := range inside {
		if confidence[i], correct[i] = float64(b.Probability), b.Label == known.Label(i); !correct[i] {
			mistakes++
		}
	}
	calibration, err := sblwta.CalibrationError(confidence, correct, bins)
	if err != nil {
		return "", nil, err
	}
	areas := []string{"–", "–"}
	for i, d := range m.doubts {
		negative, positive := d.sorted(inside), d.sorted(outside)
		area, err := sblwta.AUROC(negative, positive)
		if err != nil {
			return "", nil, err
		}
		areas[i], curves = fmt.Sprintf("%.3f", area), append(curves, roc(m.name+": "+d.name, negative, positive))
	}
	return fmt.Sprintf("| %s | %.2f%% | %.2f%% | %s | %s |", m.name, 100*mistakes/float64(len(inside)), 100*calibration, areas[0], areas[1]), curves, nil
}

func (d doubt) sorted(beliefs []sblwta.Belief) []float64 {
	scores := make([]float64, len(beliefs))
	for i, b := range beliefs {
		scores[i] = d.of(b)
	}
	slices.Sort(scores)
	return scores
}

// roc returns the shares of two sorted lists that reach a threshold, at thresholds that suit a logarithmic axis.
func roc(name string, negative, positive []float64) viz.Series {
	reaching := func(scores []float64, threshold float64) float64 {
		return 1 - float64(sort.SearchFloat64s(scores, threshold))/float64(len(scores))
	}
	curve := viz.Series{Name: name}
	for _, share := range floats.LogSpan(make([]float64, 100), 1e-3, 1) {
		threshold := negative[int(math.Max(0, 1-share)*float64(len(negative)))]
		curve.X, curve.Y = append(curve.X, reaching(negative, threshold)), append(curve.Y, reaching(positive, threshold))
	}
	return curve
}
