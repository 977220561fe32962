package nn_test

import (
	"fmt"
	"log"

	"github.com/x/apcn/nn"
	"github.com/x/apcn/vm"
)

// Learn exclusive or.
func Example() {
	s := nn.NewStore(1).Bind(nil)
	x, labels := s.Input("x", 4, 2), s.Input("labels", 4)
	logits := nn.MLP{Units: []int{16, 2}}.Apply(s.Sub("net"), x.Node)
	chances := s.Softmax(logits, -1)
	weights, err := s.Grad(s.Mean(s.CrossEntropy(logits, labels.Node)))
	if err != nil {
		log.Fatal(err)
	}
	m, err := vm.New(s.Graph(), vm.Keep(chances))
	if err != nil {
		log.Fatal(err)
	}

	copy(x.Data, []float32{0, 0, 0, 1, 1, 0, 1, 1})
	copy(labels.Data, []float32{0, 1, 1, 0})
	adam := &nn.Adam{Rate: 0.03}
	for range 200 {
		if err := m.RunAll(); err != nil {
			log.Fatal(err)
		}
		if err := adam.Step(weights); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.1f\n", nn.Floats(chances))
	// Output: [1.0 0.0 0.0 1.0 0.0 1.0 1.0 0.0]
}

// A scope holds the first mistake, so building needs no checks along the way.
func ExampleScope_Err() {
	s := nn.NewStore(1).Bind(nil)
	x := s.Input("x", 8, 3).Node
	h := nn.Dense{Units: 5}.Apply(s.Sub("hidden"), x)
	s.Mean(s.Tanh(s.Sub("skip").Add(h, x)))
	fmt.Println(s.Err())
	// Output: skip: Add: b has shape (8, 3), want (8, 5)
}
