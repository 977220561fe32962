package apcn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
)

// Losses holds the terms of an APCN's objective, each a scalar: a mean over the batch.
type Losses struct {
	// Prediction is the squared error of the predicted glimpses (equation 2).
	Prediction *gorgonia.Node
	// Reference is the squared error of the reconstructed frames. With Prediction it makes equation 3.
	// With a canvas, it is the sum of the picture's squared error after every step.
	Reference *gorgonia.Node
	// Policy is the REINFORCE loss of all levels, with that of their baselines (equation 6).
	// For the [Curious] policy it is the loss of the canvas's doubt, and the [Pathwise] estimator has none.
	Policy *gorgonia.Node
	// Task is the sum of the task's loss after every glimpse. With Policy it makes equation 7.
	Task *gorgonia.Node
	// Final is the task's loss for [Network.Final].
	Final *gorgonia.Node
	// Edge is the penalty on locations that leave their frames (appendix A.1).
	Edge *gorgonia.Node
}

// Weights holds a factor for each of the [Losses].
type Weights struct {
	Prediction float64 `json:"prediction"`
	Reference  float64 `json:"reference"`
	Policy     float64 `json:"policy"`
	Task       float64 `json:"task"`
	Final      float64 `json:"final"`
	Edge       float64 `json:"edge"`
}

// Total returns the weighted sum of the terms. It leaves out those of weight 0.
func (l Losses) Total(s *nn.Scope, w Weights) *gorgonia.Node {
	total := s.Scalar(0)
	weights := []float64{w.Prediction, w.Reference, w.Policy, w.Task, w.Final, w.Edge}
	for i, term := range []*gorgonia.Node{l.Prediction, l.Reference, l.Policy, l.Task, l.Final, l.Edge} {
		if weights[i] != 0 {
			total = s.Add(total, s.Scale(term, weights[i]))
		}
	}
	return total
}

// Losses builds every term of the objective for a trace that n unrolled.
func (n Network) Losses(s *nn.Scope, trace Trace, task Task) Losses {
	levels := trace.Levels()
	if task == nil || len(levels) == 0 || len(levels) != len(n.Levels) || !n.took(trace.First) {
		failed := s.Fail(errors.New("Losses: the task is nil, or the trace is not one of this network"))
		return Losses{failed, failed, failed, failed, failed, failed}
	}
	var prediction, reference, policy, edge, after gorgonia.Nodes
	for _, step := range append([]*Step{trace.First}, trace.Glimpses()...) {
		after = append(after, task.Loss(s, n.Answer(s, step, task)))
	}
	for _, step := range append(slices.Concat(levels...), trace.First) {
		if n.Canvas != nil {
			picture, doubt := step.Drawing.losses(s, trace.images)
			if reference = append(reference, picture); n.Policy == Curious {
				policy = append(policy, doubt)
			}
		}
		if step.Predicted != nil && len(step.Parts) == 0 {
			prediction = append(prediction, s.SquaredError(step.Target, step.Predicted))
		} else if step.Predicted != nil {
			reference = append(reference, s.SquaredError(step.Target, step.Predicted))
		}
		if n.explores() && step != trace.First {
			edge = append(edge, glimpse.Penalty(s, step.Mean, step.Limit))
		}
	}
	if n.explores() && n.Estimator != Pathwise {
		rewards := rl.Rewards(s, s.Stop(s.Stack(after...)))
		for level, steps := range levels {
			policy = append(policy, n.reinforce(s, level, steps, rewards))
		}
	}
	mean := func(terms ...*gorgonia.Node) *gorgonia.Node {
		if len(terms) == 0 {
			return s.Scalar(0)
		}
		return s.Mean(s.Add(terms[0], terms[1:]...))
	}
	return Losses{
		Prediction: mean(prediction...), Reference: mean(reference...), Policy: mean(policy...),
		Task: mean(after[1:]...), Final: mean(task.Loss(s, n.Final(s, trace, task))), Edge: mean(edge...),
	}
}

// reinforce returns the REINFORCE loss (B) of the steps of one level, given the rewards of the glimpses.
func (n Network) reinforce(s *nn.Scope, level int, steps []*Step, rewards *gorgonia.Node) *gorgonia.Node {
	s = s.Sub(fmt.Sprintf("level%d/policy", level))
	stack := func(part func(*Step) *gorgonia.Node) *gorgonia.Node {
		var nodes gorgonia.Nodes
		for _, step := range steps {
			nodes = append(nodes, part(step))
		}
		return s.Stack(nodes...)
	}
	logProbs := stack(func(step *Step) *gorgonia.Node { return step.LogProb })
	// A step is credited with the rewards up to the end of its own frame.
	returns := rl.Returns(s, rl.Macro(s, rewards, n.Glimpses()/len(steps)), n.Levels[level].Steps)
	switch n.Estimator {
	case LeaveOneOut:
		return rl.Reinforce(s, logProbs, s.Minus(returns, rl.LeaveOneOut(s, returns, Rollouts)), nil)
	case Critic:
		states := stack(func(step *Step) *gorgonia.Node { return cmp.Or(step.chooser.Action, step.chooser.State) })
		return rl.Reinforce(s, logProbs, returns, rl.Critic{Hidden: []int{n.Levels[level].Units}}.Apply(s, s.Normalise(states)))
	default:
		return rl.Reinforce(s, logProbs, returns, rl.Baseline(s, len(steps)))
	}
}
