package main

import (
	"gorgonia.org/gorgonia"

	"github.com/x/apcn/bayes"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train/objective"
)

const (
	looks  = 4   // that the policy chooses, after one at the centre
	memory = 128 // units of recurrent state
)

var (
	sensor     = glimpse.Sensor{Size: 8}
	classifier = sblwta.Stack{{Blocks: 32, Units: 2, Activation: packed.LWTA}, sblwta.Output(10)}
)

// watch reads images (B, H, W, C). It returns the logits after every glimpse, and the log-probability
// of each move between two glimpses. With a zero policy and a nil pass, it draws no noise.
func watch(s *nn.Scope, images *gorgonia.Node, policy rl.Gaussian, pass *sblwta.Pass) (logits, logProbs gorgonia.Nodes) {
	B := images.Shape()[0]
	state, where := s.Constant([]int{B, memory}, 0), s.Constant([]int{B, 2}, 0)
	for {
		// See a patch, and add it to what is known. A scope that is used again shares its weights.
		patch := s.Flatten(sensor.At(s, images, where))
		seen := s.ReLU(nn.Dense{Units: memory}.Apply(s.Sub("see"), patch, where))
		news := nn.Dense{Units: memory}.Apply(s.Sub("remember"), seen, state)
		state = s.Check(gorgonia.Add(state, s.Check(gorgonia.Tanh(news)))) // stock nodes mix in anywhere

		// Guess the digit.
		logits = append(logits, classifier.Apply(s.Sub("guess"), pass, state))
		if len(logProbs) == looks {
			return logits, logProbs
		}

		// Choose where to look next. The policy reads the state, but does not train it,
		// and is scaled down so that it starts near the centre and learns more slowly than the rest.
		aim := nn.Dense{Units: 2}.Apply(s.Sub("aim"), s.Stop(state))
		next, logProb := policy.Sample(s, s.Tanh(s.Scale(aim, 0.03)))
		where, logProbs = next, append(logProbs, logProb)
	}
}

// loss builds the loss on a batch from a training set of the given size: the classifier's
// negative ELBO, plus REINFORCE with a reward for each look of how much it lowered the cross-entropy.
func loss(examples int) func(objective.Graph) *gorgonia.Node {
	return func(g objective.Graph) *gorgonia.Node {
		s := g.Scope
		elbo := &bayes.ELBO{Examples: examples}
		pass := &sblwta.Pass{ELBO: elbo, Temperature: s.Scalar(0.67), Prior: sblwta.Prior{Weights: 0.01, Gates: 0.01}}
		logits, logProbs := watch(s, g.Images, rl.Gaussian{Sigma: s.Scalar(0.15)}, pass)

		var losses gorgonia.Nodes
		for _, guess := range logits {
			losses = append(losses, s.CrossEntropy(guess, g.Labels))
		}
		surprise := s.Stack(losses...)                           // (B, 1 + looks)
		returns := rl.Returns(s, rl.Rewards(s, surprise), looks) // (B, looks)
		reinforce := rl.Reinforce(s, s.Stack(logProbs...), returns, rl.Baseline(s, looks))
		return s.Add(elbo.Loss(s, s.Mean(surprise, 1)), s.Mean(reinforce))
	}
}

// mistakes marks the images whose last guess is wrong, with no noise in the policy or the classifier.
func mistakes(g objective.Graph) *gorgonia.Node {
	logits, _ := watch(g.Scope, g.Images, rl.Gaussian{}, nil)
	return g.Mistakes(logits[looks], g.Labels)
}
