package sblwta

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// CalibrationError returns the expected calibration error, from 0 to 1, of predictions that gave their class
// the probabilities in confidence. It sorts them into bins of equal width, (0, 1/bins], (1/bins, 2/bins], …, and
// averages the gap between a bin's mean confidence and its share of correct ones, weighted by its size. 15 bins are usual.
func CalibrationError(confidence []float64, correct []bool, bins int) (float64, error) {
	if len(confidence) == 0 || len(confidence) != len(correct) {
		return 0, fmt.Errorf("sblwta: confidence has %d values and correct %d, want the same number, and at least 1", len(confidence), len(correct))
	}
	if bins < 1 {
		return 0, fmt.Errorf("sblwta: bins is %d, want at least 1", bins)
	}
	gaps := make([]float64, bins)
	for i, p := range confidence {
		if !(p >= 0 && p <= 1) {
			return 0, fmt.Errorf("sblwta: confidence[%d] is %v, want a probability from 0 to 1", i, p)
		}
		bin := max(0, int(math.Ceil(p*float64(bins)))-1)
		if gaps[bin] += p; correct[i] {
			gaps[bin]--
		}
	}
	return floats.Norm(gaps, 1) / float64(len(confidence)), nil
}

// AUROC returns the area under the ROC curve: the chance that a positive case has a higher score than
// a negative one, with ties counting half. It is 1 if a threshold separates them, and 0.5 for guessing.
func AUROC(negative, positive []float64) (float64, error) {
	if len(negative) == 0 || len(positive) == 0 {
		return 0, fmt.Errorf("sblwta: there are %d negative and %d positive scores, want at least 1 of each", len(negative), len(positive))
	}
	if floats.HasNaN(negative) || floats.HasNaN(positive) {
		return 0, errors.New("sblwta: a score is NaN")
	}
	negative = slices.Sorted(slices.Values(negative))
	var wins float64
	for _, score := range positive {
		below := sort.SearchFloat64s(negative, score)
		notAbove := sort.Search(len(negative), func(i int) bool { return negative[i] > score })
		wins += float64(below+notAbove) / 2
	}
	return wins / float64(len(negative)) / float64(len(positive)), nil
}
