package vm_test

import (
	"fmt"
	"log"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/vm"
)

// Fit a line, with nothing but Gorgonia's own nodes and solver.
func Example() {
	g := gorgonia.NewGraph()
	x := gorgonia.NodeFromAny(g, tensor.New(tensor.WithBacking([]float32{-1, 0, 1, 2})), gorgonia.WithName("x"))
	y := gorgonia.NodeFromAny(g, tensor.New(tensor.WithBacking([]float32{-1, 2, 5, 8})), gorgonia.WithName("y"))
	slope := gorgonia.NodeFromAny(g, float32(0), gorgonia.WithName("slope"))
	offset := gorgonia.NodeFromAny(g, float32(0), gorgonia.WithName("offset"))
	line := gorgonia.Must(gorgonia.Add(gorgonia.Must(gorgonia.Mul(slope, x)), offset))
	loss := gorgonia.Must(gorgonia.Mean(gorgonia.Must(gorgonia.Square(gorgonia.Must(gorgonia.Sub(line, y))))))
	if _, err := gorgonia.Grad(loss, slope, offset); err != nil {
		log.Fatal(err)
	}

	m, err := vm.New(g)
	if err != nil {
		log.Fatal(err)
	}
	solver := gorgonia.NewVanillaSolver(gorgonia.WithLearnRate(0.2))
	for range 100 {
		if err := m.RunAll(); err != nil {
			log.Fatal(err)
		}
		if err := solver.Step([]gorgonia.ValueGrad{slope, offset}); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("y = %.2f·x + %.2f, with %d fallbacks\n", slope.Value().Data(), offset.Value().Data(), len(m.Fallbacks()))
	// Output: y = 3.00·x + 2.00, with 0 fallbacks
}
