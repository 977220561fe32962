package onnx

import "github.com/x/apcn/sblwta/packed"

// What steps take in ONNX Runtime on an x86 CPU, for one input, counted in the multiplications of a dense layer.
const (
	nodeCost   = 7000 // starting any node
	gatherCost = 75   // each value that Gather picks
)

// duelsAreFaster chooses between the two forms of LWTA: comparisons take more nodes, and duels more arithmetic.
func duelsAreFaster(l packed.Layer) bool {
	return l.Kernel == 0 && 2*float64(len(l.Bias))*float64(duels(l)) <= float64(nodeCost*(l.Units-1))
}
