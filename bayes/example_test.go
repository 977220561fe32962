package bayes_test

import (
	"fmt"
	"log"
	"math"

	"github.com/x/apcn/bayes"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// Three measurements with unit noise, and a prior of N(0, 1) on what they measure.
// The exact posterior has the mean 6/4 and the deviation 1/2.
func Example() {
	const steps = 5000
	s := nn.NewStore(1).Bind(nil)
	q := bayes.Gaussian{Mean: s.Param("mean", nil, 1), LogSigma: s.Param("log_sigma", nil, 1)}
	elbo := &bayes.ELBO{Examples: 3}
	elbo.Global(s, q.KL(s, 1), 1)
	likelihood := bayes.Gaussian{Mean: q.Sample(s), LogSigma: s.Scalar(0)}.LogProb(s, s.Constant([]int{3}, 1, 2, 3))
	weights, err := s.Grad(elbo.Loss(s, s.Scale(likelihood, -1)))
	if err != nil {
		log.Fatal(err)
	}
	m, err := vm.New(s.Graph())
	if err != nil {
		log.Fatal(err)
	}
	var adam nn.Adam
	for step := range steps {
		s.SetStep(step)
		if err := m.RunAll(); err != nil {
			log.Fatal(err)
		}
		adam.Rate = 0.005 * float64(steps-step) / steps
		if err := adam.Step(weights); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.1f ± %.1f\n", nn.Floats(q.Mean)[0], math.Exp(float64(nn.Floats(q.LogSigma)[0])))
	// Output: 1.5 ± 0.5
}
