package apcn_test

import (
	"fmt"
	"log"

	"github.com/x/apcn/apcn"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// A small APCN-2 learns to draw a striped image.
func Example() {
	net := apcn.Network{
		Levels: []apcn.Level{{Steps: 2, Size: 4, Units: 16}, {Steps: 3, Size: 2, Units: 8}},
		Option: 4, Hyper: apcn.Hypernetwork{Hidden: []int{16}, Bottleneck: 8, Normalise: true},
		Decoder: []int{16}, Policy: apcn.Learned,
	}
	s := nn.NewStore(1).Bind(nil)
	images := s.Constant([]int{4, 8, 8, 1}, 0, 1)
	trace := net.Unroll(s, images, apcn.Pass{Noise: s.Scalar(0.1), First: apcn.RandomStart(s, 4)})
	losses := net.Losses(s, trace, apcn.Reconstruction{Images: images})
	weights, err := s.Grad(losses.Total(s, apcn.Weights{Prediction: 1, Reference: 1, Policy: 0.1, Task: 1, Edge: 1}))
	if err != nil {
		log.Fatal(err)
	}
	m, err := vm.New(s.Graph(), vm.Keep(losses.Final))
	if err != nil {
		log.Fatal(err)
	}
	adam := &nn.Adam{Rate: 0.01, Clip: 10}
	for step := range 200 {
		s.SetStep(step)
		if err := m.RunAll(); err != nil {
			log.Fatal(err)
		}
		if err := adam.Step(weights); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(len(trace.Steps), "frames,", len(trace.Glimpses()), "glimpses")
	fmt.Printf("squared error for each pixel: %.1f\n", nn.Floats(losses.Final)[0]/64)
	// Output:
	// 2 frames, 6 glimpses
	// squared error for each pixel: 0.0
}
