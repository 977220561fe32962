package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/x/apcn/bench/internal/harness"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/sblwta/packed"
)

// task is what a row of the table times: calls on batches of a size, or loading if that is 0.
type task struct {
	name  string
	batch int
}

const largeBatch = 1000

var tasks = []task{{"Batch 1", 1}, {"Batch 1,000", largeBatch}, {"Load", 0}}

// The graphs that ONNX Runtime runs.
const (
	unpruned = "unpruned"
	exported = "exported"
)

// contender is one way to do a task. Its turn warms up, runs for some seconds, and returns the mean seconds of a call.
type contender struct {
	settings string
	turn     func(seconds float64) (float64, error)
	turns    []float64
}

func (c *contender) seconds() float64 { return harness.Median(c.turns) }

// race holds the contenders on one task: ours, then those on the unpruned network, then those on the export.
type race struct {
	task
	sides [3][]*contender
}

// rest lets the threads of the last turn stop spinning.
const rest = 30 * time.Millisecond

func (s *subject) measure(ctx context.Context, o options) (*report, error) {
	images, err := s.testImages(ctx, o.data)
	if err != nil {
		return nil, err
	}
	size := s.input.Size()
	if len(images) < largeBatch*size {
		return nil, fmt.Errorf("the test set has %d images, want at least %d", len(images)/size, largeBatch)
	}
	full, err := s.unpruned()
	if err != nil {
		return nil, err
	}
	ort, err := startPeer(ctx, o.python, images, map[string]*packed.Network{unpruned: full, exported: &s.pruned})
	if err != nil {
		return nil, err
	}
	defer ort.stop()
	predictor, err := packed.Load(s.file)
	if err != nil {
		return nil, err
	}
	r := &report{subject: s, options: o, peer: ort.About}
	if r.ours, err = harness.About(); err != nil {
		return nil, err
	}
	if r.agreement, err = agree(predictor, ort, images); err != nil {
		return nil, err
	}
	for _, t := range tasks {
		ours := &contender{turn: s.loading}
		if t.batch > 0 {
			ours.turn = predicting(predictor, images, t.batch)
		}
		r.races = append(r.races, race{t, [3][]*contender{{ours}, ort.contenders(unpruned, t.batch), ort.contenders(exported, t.batch)}})
	}
	for round := range o.rounds {
		fmt.Fprintf(os.Stderr, "%s: round %d of %d\n", s.path, round+1, o.rounds)
		for _, race := range r.races {
			for _, c := range slices.Concat(race.sides[:]...) {
				time.Sleep(rest)
				seconds, err := c.turn(o.seconds)
				if err != nil {
					return nil, err
				}
				c.turns = append(c.turns, seconds)
			}
		}
	}
	return r, nil
}

// timed returns the mean seconds of the calls that a lap makes, after a warm-up. peer.py times likewise.
func timed(seconds float64, lap func() (calls int, err error)) (mean float64, err error) {
	for _, length := range []float64{seconds / 4, seconds} {
		calls, start := 0, time.Now()
		for calls == 0 || time.Since(start).Seconds() < length {
			n, err := lap()
			if err != nil {
				return 0, err
			}
			calls += n
		}
		mean = time.Since(start).Seconds() / float64(calls)
	}
	return mean, nil
}

func (s *subject) loading(seconds float64) (float64, error) {
	return timed(seconds, func() (int, error) {
		_, err := packed.Load(s.file)
		return 1, err
	})
}

// predicting returns the turn of our predictor. A lap is 1,000 images: the first ones, one by one, or the next large batch.
func predicting(p *packed.Predictor, images []float32, batch int) func(seconds float64) (float64, error) {
	size, logits := p.Input().Shape.Size(), make([]float32, batch*len(p.Classes()))
	laps, next := len(images)/size/largeBatch, 0
	if batch == 1 {
		laps = 1
	}
	return func(seconds float64) (float64, error) {
		return timed(seconds, func() (int, error) {
			next = (next + 1) % laps
			for inputs := range slices.Chunk(images[next*largeBatch*size:][:largeBatch*size], batch*size) {
				if err := p.Logits(logits, inputs); err != nil {
					return 0, err
				}
			}
			return largeBatch / batch, nil
		})
	}
}

// agreement compares two sides' logits on a set.
type agreement struct {
	images, sameLabel int
	medianGap, maxGap float64 // of the largest difference between an image's logits
}

func agree(p *packed.Predictor, ort *peer, images []float32) (agreement, error) {
	ours := make([]float32, len(images)/p.Input().Shape.Size()*len(p.Classes()))
	if err := p.Logits(ours, images); err != nil {
		return agreement{}, err
	}
	if len(ort.Logits) != len(ours) {
		return agreement{}, fmt.Errorf("ONNX Runtime gave %d logits, want %d", len(ort.Logits), len(ours))
	}
	return compare(ours, ort.Logits, len(p.Classes())), nil
}

func compare(ours, theirs []float32, classes int) agreement {
	a := agreement{images: len(ours) / classes}
	gaps := make([]float64, a.images)
	for i := range gaps {
		x, y := ours[i*classes:][:classes], theirs[i*classes:][:classes]
		if model.Best(x) == model.Best(y) {
			a.sameLabel++
		}
		for class := range x {
			gaps[i] = max(gaps[i], math.Abs(float64(x[class]-y[class])))
		}
	}
	a.medianGap, a.maxGap = harness.Median(gaps), slices.Max(gaps)
	return a
}
