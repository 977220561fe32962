package bench

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/x/apcn/vm"
)

// stockNet builds the loss of a ten-class network for 28 × 28 images from Gorgonia's own ops alone.
func stockNet(batch int, convolutions, widths []int) (*gorgonia.Node, gorgonia.Nodes) {
	must, g := gorgonia.Must, gorgonia.NewGraph()
	var weights gorgonia.Nodes
	leaf := func(shape ...int) *gorgonia.Node {
		name := gorgonia.WithName(string(rune('a' + len(g.AllNodes()))))
		return gorgonia.NewTensor(g, tensor.Float32, len(shape), gorgonia.WithShape(shape...), name, gorgonia.WithInit(gorgonia.Uniform(-0.05, 0.05)))
	}
	weight := func(shape ...int) *gorgonia.Node {
		weights = append(weights, leaf(shape...))
		return weights[len(weights)-1]
	}
	x := leaf(batch, 1, 28, 28)
	for _, maps := range convolutions {
		x = must(gorgonia.Conv2d(x, weight(maps, x.Shape()[1], 5, 5), tensor.Shape{5, 5}, []int{0, 0}, []int{1, 1}, nil))
		x = must(gorgonia.MaxPool2D(must(gorgonia.Rectify(x)), tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))
	}
	x = must(gorgonia.Reshape(x, tensor.Shape{batch, x.Shape().TotalSize() / batch}))
	dense := func(units int) *gorgonia.Node {
		return must(gorgonia.BroadcastAdd(must(gorgonia.Mul(x, weight(x.Shape()[1], units))), weight(1, units), nil, []byte{0}))
	}
	for _, units := range widths {
		x = must(gorgonia.Rectify(dense(units)))
	}
	return must(gorgonia.Mean(must(gorgonia.HadamardProd(must(gorgonia.LogSoftMax(dense(10))), leaf(batch, 10))))), weights
}

// BenchmarkStock times the forward and backward pass of graphs that use nothing of this library but its machine.
func BenchmarkStock(b *testing.B) {
	for _, c := range []struct {
		name                 string
		batch                int
		convolutions, widths []int
	}{
		{"mlp-7", 7, nil, []int{300, 100}},
		{"mlp-128", 128, nil, []int{300, 100}},
		{"convnet-7", 7, []int{20, 50}, []int{500}},
		{"convnet-128", 128, []int{20, 50}, []int{500}},
	} {
		for _, machine := range []string{"vm", "tape"} {
			b.Run(c.name+"/"+machine, func(b *testing.B) {
				loss, weights := stockNet(c.batch, c.convolutions, c.widths)
				_, err := gorgonia.Grad(loss, weights...)
				require.NoError(b, err)
				var m gorgonia.VM = gorgonia.NewTapeMachine(loss.Graph())
				if machine == "vm" {
					m, err = vm.New(loss.Graph())
					require.NoError(b, err)
				}
				require.NoError(b, m.RunAll())
				for b.Loop() {
					m.Reset()
					require.NoError(b, m.RunAll())
				}
			})
		}
	}
}
