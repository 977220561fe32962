package sblwta

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/sblwta/packed"
)

// Belief is what the draws of an [Ensemble] make of one image.
type Belief struct {
	// Prediction is the most probable class.
	packed.Prediction
	// Probabilities is (classes): the mean over the draws.
	Probabilities []float32
	// Entropy is that of the Probabilities, in nats: all the doubt about the class, from 0 to ln(classes).
	Entropy float64
	// MutualInformation is the Entropy less the mean entropy of the draws: the part of the doubt that comes from their disagreeing.
	MutualInformation float64
}

// Predict prepares an image as those in training were, and classifies it.
func (e *Ensemble) Predict(img image.Image) (Belief, error) {
	input := make([]float32, e.input.Shape.Size())
	if err := e.input.Apply(input, img); err != nil {
		return Belief{}, err
	}
	beliefs, err := e.PredictInputs(input)
	if err != nil {
		return Belief{}, err
	}
	return beliefs[0], nil
}

// PredictInputs classifies prepared inputs (N, Height, Width, Channels).
func (e *Ensemble) PredictInputs(inputs []float32) (beliefs []Belief, err error) {
	if err := model.CheckInputs(inputs, e.input.Shape); err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	for batch := range slices.Chunk(inputs, model.BatchSize*e.input.Shape.Size()) {
		if beliefs, err = e.appendBeliefs(beliefs, batch); err != nil {
			return nil, err
		}
	}
	return beliefs, nil
}

// PredictSet classifies the images of a set, in order. It ignores their labels, so they may be of other classes than the model's.
func (e *Ensemble) PredictSet(ctx context.Context, set *datasets.Set) (beliefs []Belief, err error) {
	if err := model.CheckData(set, e.input.Shape, nil); err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	err = model.EachBatch(ctx, set, func(b *datasets.Batch, _ int) (err error) {
		beliefs, err = e.appendBeliefs(beliefs, b.Images)
		return err
	})
	if err != nil {
		return nil, err
	}
	return beliefs, nil
}

// appendBeliefs averages the draws' predictions for one batch.
func (e *Ensemble) appendBeliefs(beliefs []Belief, inputs []float32) ([]Belief, error) {
	n, classes, share := len(inputs)/e.input.Shape.Size(), len(e.classes), 1/float64(len(e.draws))
	mean, meanEntropy, p := make([]float64, n*classes), make([]float64, n), make([]float64, classes)
	err := e.eachDraw(inputs, func(logits []float32) {
		for i := range n {
			meanEntropy[i] += share * softmaxEntropy(p, logits[i*classes:][:classes])
			floats.AddScaled(mean[i*classes:][:classes], share, p)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("sblwta: %w", err)
	}
	for i := range n {
		if math.IsNaN(meanEntropy[i]) {
			return nil, fmt.Errorf("sblwta: the logits of input %d overflow float32", len(beliefs))
		}
		p := mean[i*classes:][:classes]
		b := Belief{Probabilities: make([]float32, classes), Entropy: max(0, stat.Entropy(p))}
		for class := range p {
			b.Probabilities[class] = float32(p[class])
		}
		b.Label = floats.MaxIdx(p)
		b.Class, b.Probability, b.MutualInformation = e.classes[b.Label], b.Probabilities[b.Label], max(0, b.Entropy-meanEntropy[i])
		beliefs = append(beliefs, b)
	}
	return beliefs, nil
}

// softmaxEntropy sets p to the softmax of the logits, and returns its entropy, which is NaN unless they are finite.
func softmaxEntropy(p []float64, logits []float32) float64 {
	largest := float64(slices.Max(logits))
	var sum, weighted float64
	for i, logit := range logits {
		gap := float64(logit) - largest
		p[i] = math.Exp(gap)
		sum, weighted = sum+p[i], weighted+p[i]*gap
	}
	floats.Scale(1/sum, p)
	return math.Log(sum) - weighted/sum
}
