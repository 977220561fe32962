package onnx_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta/onnx"
	"github.com/x/apcn/sblwta/packed"
)

// A network that says which of two pixels is brighter becomes an ONNX model, with its class names.
func Example() {
	file, err := onnx.Export(&packed.Network{
		Input:   prep.Spec{Shape: prep.Shape{Height: 1, Width: 2, Channels: 1}},
		Classes: []string{"left", "right"},
		Layers:  []packed.Layer{{Blocks: 2, Units: 1, Weights: []float32{1, 0, 0, 1}, Bias: []float32{0, 0}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(bytes.Contains(file, []byte(`["left","right"]`)))
	// Output: true
}
