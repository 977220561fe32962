// Package objective trains a model of your own: it turns a function that builds a loss into a [train.Learner].
//
//	learner, err := objective.New(objective.Model{
//		Params: nn.NewStore(seed),
//		Input:  data.Shape(),
//		Loss: func(g objective.Graph) *gorgonia.Node {
//			return g.Mean(g.CrossEntropy(network(g.Scope, g.Images), g.Labels))
//		},
//		Score: func(g objective.Graph) *gorgonia.Node { return g.Mistakes(network(g.Scope, g.Images), g.Labels) },
//	})
//	history, err := train.Run(ctx, learner, data.Train, options)
//	share, err := learner.Score(ctx, data.Test)
//
// The learner builds and plans a graph for each batch size that it meets, draws new noise
// at each step, keeps a NaN away from the weights, obeys [train.Options.Freeze], and resumes from checkpoints.
package objective

import (
	"context"
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/train"
)

// Model describes what to train.
type Model struct {
	Params *nn.Store
	// Input is the shape of one image.
	Input prep.Shape
	// Loss builds the scalar that training lowers. It must use every parameter of the store.
	Loss func(Graph) *gorgonia.Node
	// Score builds a figure for each image, (B), whose mean over a set is its score. It may use only
	// parameters that Loss uses. A run with validation needs it.
	Score func(Graph) *gorgonia.Node
	// Adam, unless nil, holds the optimiser's settings. The run's schedule sets its Rate.
	Adam *nn.Adam
	// Settings is any value that marshals to JSON. A run resumes only under the same settings.
	Settings any
}

// Graph is a graph under construction, with its inputs.
type Graph struct {
	*nn.Scope
	// Images is (B, H, W, C), and Labels (B).
	Images, Labels *gorgonia.Node

	training *model.Training
}

// Scheduled returns a scalar that follows a schedule over the run. In a Score it has the schedule's last value.
func (g Graph) Scheduled(name string, schedule train.Schedule) *gorgonia.Node {
	if err := schedule.Validate(); err != nil {
		return g.Fail(fmt.Errorf("%s: %w", name, err))
	}
	if g.training == nil {
		return g.Scalar(schedule.At(1))
	}
	return g.training.Scheduled(name, schedule)
}

// New makes the model's parameters, and returns its learner, or the first mistake in its Loss or Score.
func New(m Model) (train.Learner, error) {
	if m.Params == nil || m.Loss == nil {
		return nil, errors.New("objective: Params or Loss is nil")
	}
	if err := m.Input.Validate(); err != nil {
		return nil, fmt.Errorf("objective: Input: %w", err)
	}
	if m.Adam == nil {
		m.Adam = &nn.Adam{}
	}
	l := &learner{Trainer: model.Trainer{Store: m.Params, Adam: m.Adam}, m: m}
	if err := model.Declare(m.Params, m.Input, l.loss); err != nil {
		return nil, fmt.Errorf("objective: %w", err)
	}
	if m.Score != nil {
		// A parameter that only Score made would never be trained, and no checkpoint with it could be resumed.
		trial := &learner{m: m}
		trial.m.Params = m.Params.WithSeed(0)
		trial.m.Params.Seal()
		if _, err := trial.newScorer(1); err != nil {
			return nil, fmt.Errorf("objective: Score: %w", err)
		}
	}
	return l, nil
}

type learner struct {
	model.Trainer
	m       Model
	scoring model.Cache[int, *scorer]
}

type scorer struct {
	model.Graph
	scores *gorgonia.Node
}

func (l *learner) loss(t *model.Training) *gorgonia.Node {
	loss := l.m.Loss(Graph{t.Scope, t.Images.Node, t.Labels.Node, t})
	t.Scope.Want("the result of Loss", loss)
	return loss
}

func (l *learner) newScorer(batch int) (*scorer, error) {
	g := &scorer{}
	return g, g.Build(l.m.Params, batch, l.m.Input, func() (gorgonia.Nodes, error) {
		g.scores = l.m.Score(Graph{Scope: g.Scope, Images: g.Images.Node, Labels: g.Labels.Node})
		g.Scope.Want("the result of Score", g.scores, batch)
		return gorgonia.Nodes{g.scores}, nil
	})
}

func (l *learner) Step(b *datasets.Batch, at train.Clock) (float64, error) {
	if b.Shape != l.m.Input {
		return 0, fmt.Errorf("objective: the images have shape %v, but Input is %v", b.Shape, l.m.Input)
	}
	return l.Update(b, at, l.loss)
}

func (l *learner) Score(ctx context.Context, set *datasets.Set) (float64, error) {
	if l.m.Score == nil {
		return 0, errors.New("objective: the model has no Score")
	}
	if err := model.CheckData(set, l.m.Input, nil); err != nil {
		return 0, fmt.Errorf("objective: %w", err)
	}
	var total float64
	err := model.EachBatch(ctx, set, func(b *datasets.Batch, first int) error {
		return l.scoring.With(b.Size, l.newScorer, func(g *scorer) error {
			if err := g.Run(b, first); err != nil {
				return err
			}
			var sum [1]float32
			kernel.SumRows(sum[:], kernel.Flat(nn.Floats(g.scores)), b.Size)
			total += float64(sum[0])
			return nil
		})
	})
	return total / float64(set.Len()), err
}

func (l *learner) Settings() any { return l.m.Settings }
