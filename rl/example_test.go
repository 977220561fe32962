package rl_test

import (
	"fmt"
	"log"

	"github.com/x/apcn/nn"
	"github.com/x/apcn/rl"
	"github.com/x/apcn/vm"
)

// A policy finds a target from rewards alone, and its baseline learns what reward to expect.
func Example() {
	const batch, steps = 256, 400
	s := nn.NewStore(1).Bind(nil)
	aim, baseline := s.Param("aim", nil, 1, 2), rl.Baseline(s, 1)
	action, logProb := rl.Gaussian{Sigma: s.Scalar(0.1)}.Sample(s, s.Broadcast(aim, batch, 2))
	reward := s.Affine(s.SquaredError(action, s.Constant([]int{1, 2}, 0.7, -0.3)), -1, 1)
	weights, err := s.Grad(s.Mean(rl.Reinforce(s, s.Stack(logProb), s.Stack(reward), baseline)))
	if err != nil {
		log.Fatal(err)
	}
	m, err := vm.New(s.Graph())
	if err != nil {
		log.Fatal(err)
	}
	adam := &nn.Adam{Rate: 0.02}
	for step := range steps {
		s.SetStep(step)
		if err := m.RunAll(); err != nil {
			log.Fatal(err)
		}
		if err := adam.Step(weights); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("aim %.1f, expected reward %.1f\n", nn.Floats(aim), nn.Floats(baseline))
	// Output: aim [0.7 -0.3], expected reward [1.0]
}
