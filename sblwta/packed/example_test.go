package packed_test

import (
	"fmt"
	"image"
	"log"

	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta/packed"
)

func Example() {
	// Two units compete for two pixels. The second block has lost its weights.
	network := &packed.Network{
		Input:   prep.Spec{Shape: prep.Shape{Height: 1, Width: 2, Channels: 1}},
		Classes: []string{"left", "right"},
		Layers: []packed.Layer{{
			Blocks: 2, Units: 2, Activation: packed.LWTA, Precision: packed.Precision{Step: 0.25},
			Weights: []float32{
				0.98, 0, -1.03, 0,
				-1.01, 0.02, 1.04, 0,
			},
			Bias: make([]float32, 4),
		}, {
			Blocks: 2, Units: 1, Precision: packed.Precision{Bits: 2},
			Weights: []float32{3, 0, 1, 1, 0, 3, 1, 1},
			Bias:    make([]float32, 2),
		}},
	}
	file, err := network.Rounded().Shrink().MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	layers, err := packed.Inspect(file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(layers[0].Blocks, "block with", layers[0].Kept, "weights")

	model, err := packed.Load(file)
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(&image.Gray{Pix: []byte{0, 255}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f\n", p.Class, p.Probability)
	// Output:
	// 1 block with 4 weights
	// right 0.95
}
