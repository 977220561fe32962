package objective_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
	"github.com/x/apcn/train/objective"
)

func digits() objective.Model {
	logits := func(g objective.Graph) *gorgonia.Node {
		return nn.MLP{Units: []int{64, 10}}.Apply(g.Scope, g.Flatten(g.Images))
	}
	return objective.Model{
		Params: nn.NewStore(1),
		Input:  prep.Shape{Height: 28, Width: 28, Channels: 1},
		Loss:   func(g objective.Graph) *gorgonia.Node { return g.Mean(g.CrossEntropy(logits(g), g.Labels)) },
		Score:  func(g objective.Graph) *gorgonia.Node { return g.Mistakes(logits(g), g.Labels) },
	}
}

func Example() {
	ctx := context.Background()
	data, err := datasets.Sample()
	if err != nil {
		log.Fatal(err)
	}
	learner, err := objective.New(digits())
	if err != nil {
		log.Fatal(err)
	}
	if _, err := train.Run(ctx, learner, data.Train, train.Options{Epochs: 3, BatchSize: 64, Rate: train.WarmupDecay(5e-3, 0.1)}); err != nil {
		log.Fatal(err)
	}
	wrong, err := learner.Score(ctx, data.Test)
	fmt.Println("fewer than 15% wrong:", wrong < 0.15, err)
	// Output: fewer than 15% wrong: true <nil>
}

func TestSchedulesFollowTheRunAndScoresTakeTheirEnd(t *testing.T) {
	data, err := datasets.Sample()
	require.NoError(t, err)
	m := digits()
	level := func(g objective.Graph) *gorgonia.Node { return g.Scheduled("level", train.Linear(2, 6)) }
	m.Loss = func(g objective.Graph) *gorgonia.Node { return g.Add(level(g), g.Sum(g.Square(g.Param("w", nil, 1)))) }
	m.Score = func(g objective.Graph) *gorgonia.Node { return g.Broadcast(level(g), g.Labels.Shape()...) }
	learner, err := objective.New(m)
	require.NoError(t, err)

	h, err := train.Run(t.Context(), learner, data.Train.Head(5), train.Options{Epochs: 2, BatchSize: 5, Rate: train.Constant(0.1)})
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{2, 4}, []float64{h.Epochs[0].Loss, h.Epochs[1].Loss}, 1e-6)
	score, err := learner.Score(t.Context(), data.Test.Head(131))
	require.NoError(t, err)
	assert.InDelta(t, 6, score, 1e-6)
}

func TestMistakesAreNamed(t *testing.T) {
	data, err := datasets.Sample()
	require.NoError(t, err)
	for want, change := range map[string]func(*objective.Model){
		"has no Score": func(m *objective.Model) { m.Score = nil },
		"the images have shape (28, 28, 1), but Input is (32, 28, 1)": func(m *objective.Model) { m.Input.Height = 32 },
	} {
		m := digits()
		change(&m)
		learner, err := objective.New(m)
		if err == nil {
			_, err = train.Run(t.Context(), learner, data.Train.Head(4), train.Options{Epochs: 1, BatchSize: 4, Rate: train.Constant(0.1)})
		}
		if err == nil {
			_, err = learner.Score(t.Context(), data.Test.Head(4))
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestNewFindsMistakesBeforeTraining(t *testing.T) {
	images := func(g objective.Graph) *gorgonia.Node { return g.Images }
	for want, change := range map[string]func(*objective.Model){
		"Params or Loss is nil":                                  func(m *objective.Model) { m.Loss = nil },
		"Input: prep: shape (0, 0, 0)":                           func(m *objective.Model) { m.Input = prep.Shape{} },
		"the result of Loss has shape (1, 28, 28, 1), want ()":   func(m *objective.Model) { m.Loss = images },
		"the result of Score has shape (1, 28, 28, 1), want (1)": func(m *objective.Model) { m.Score = images },
		"there is no parameter misspelt/": func(m *objective.Model) {
			score := m.Score
			m.Score = func(g objective.Graph) *gorgonia.Node {
				g.Scope = g.Sub("misspelt")
				return score(g)
			}
		},
	} {
		m := digits()
		change(&m)
		_, err := objective.New(m)
		assert.ErrorContains(t, err, want)
	}
}

func TestFreezeLastsForOneRun(t *testing.T) {
	data, err := datasets.Sample()
	require.NoError(t, err)
	m := digits()
	m.Adam = &nn.Adam{Decay: 0.1, Muon: func(string) bool { return true }}
	learner, err := objective.New(m)
	require.NoError(t, err)
	run := func(dir string, freeze ...string) (changed []string, err error) {
		before := map[string][]float32{}
		for _, p := range m.Params.Params() {
			before[p.Name] = slices.Clone(p.Data)
		}
		_, err = train.Run(t.Context(), learner, data.Train.Head(4), train.Options{Epochs: 2, BatchSize: 4, Rate: train.Constant(0.001), Freeze: freeze, Dir: dir})
		for _, p := range m.Params.Params() {
			if !slices.Equal(before[p.Name], p.Data) {
				changed = append(changed, p.Name)
			}
		}
		return changed, err
	}
	for _, c := range []struct{ freeze, want []string }{
		{nil, []string{"0/w", "0/b", "1/w", "1/b"}},
		{[]string{"0/"}, []string{"1/w", "1/b"}},
		{[]string{"*/w", "1"}, []string{"0/b"}},
		{nil, []string{"0/w", "0/b", "1/w", "1/b"}},
	} {
		changed, err := run("", c.freeze...)
		require.NoError(t, err)
		assert.Equal(t, c.want, changed, c.freeze)
	}

	dir := t.TempDir()
	_, err = run(dir, "0")
	require.NoError(t, err)
	for pattern, want := range map[string]string{
		"1":  `Options.Freeze was ["0"] and is now ["1"]`,
		"w":  `Options.Freeze: "w" matches no scope or parameter; the model has 0, 1`,
		"":   "matches no scope",
		"?":  "leaves nothing to train; the model has 0, 1",
		"[0": "syntax error in pattern",
	} {
		changed, err := run(dir, pattern)
		require.ErrorContains(t, err, want)
		assert.Empty(t, changed)
	}
}
