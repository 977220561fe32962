package onnx

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta/packed"
)

func TestEachLayerTakesItsFastestForm(t *testing.T) {
	const duels, comparisons = "HardSigmoid Gemm Relu Mul", "Split GreaterOrEqual Greater Concat Cast"
	hidden := func(in prep.Shape, kernel, blocks, units int, a packed.Activation) *packed.Network {
		l := packed.Layer{Kernel: kernel, Blocks: blocks, Units: units, Activation: a}
		if kernel > 0 {
			l.Pool = packed.Pool{Size: 2, Stride: 2}
		}
		return network(in, normal, l, output)
	}
	for want, n := range map[string]*packed.Network{
		"Flatten Gemm Gemm":                                                   hidden(grey, 0, 4, 1, packed.LWTA),
		"Flatten Gemm Split Max Gemm":                                         hidden(grey, 0, 4, 3, packed.Maxout),
		"Flatten Gemm Gemm " + duels + " Gemm":                                hidden(grey, 0, 4, 3, packed.LWTA),
		"Flatten Gemm " + comparisons + " Mul Gemm":                           hidden(grey, 0, 100, 2, packed.LWTA),
		"Reshape Conv Relu MaxPool Flatten Gemm":                              hidden(grey, 3, 4, 1, packed.ReLU),
		"Transpose Conv " + comparisons + " Mul MaxPool Flatten Gemm":         hidden(colour, 3, 3, 2, packed.LWTA),
		"Reshape Conv ReduceSum " + comparisons + " MaxPool Mul Flatten Gemm": hidden(grey, 3, 3, 2, packed.LWTAMaps),
		"Flatten Gather Gemm Relu Gemm":                                       reading(normal, scattered),
		"Flatten Slice Gemm Relu Gemm":                                        reading(normal, middle),
		"Flatten Gemm Relu Gemm":                                              reading(normal, func(pixel int) bool { return pixel > 5 }),
	} {
		assert.Equal(t, want, strings.Join(fields(t, export(t, n), 7, 1, 4), " "))
	}
}

func TestEveryValueIsMadeOnceBeforeItsUse(t *testing.T) {
	for name, n := range networks(normal) {
		file := export(t, n)
		require.Equal(t, []string{"images"}, fields(t, file, 7, 11, 1))
		require.Equal(t, []string{"logits"}, fields(t, file, 7, 12, 1))
		made, used := append(fields(t, file, 7, 5, 8), "images"), []string{"logits"}
		for _, node := range fields(t, file, 7, 1) {
			inputs := fields(t, []byte(node), 1)
			require.Subset(t, made, inputs, name)
			made, used = append(made, fields(t, []byte(node), 2)...), append(used, inputs...)
		}
		slices.Sort(made)
		slices.Sort(used)
		assert.Equal(t, made, slices.Compact(used), name)
	}
}

func TestMetadataNamesClassesAndPreprocessing(t *testing.T) {
	n := network(grey, normal, packed.Layer{Blocks: 2, Units: 1})
	n.Input.Kind = prep.Ink
	file := export(t, n)
	assert.Equal(t, []string{"classes", "input"}, fields(t, file, 14, 1))
	assert.Equal(t, []string{`["\"é\" 0","\"é\" 1"]`, `{"shape":{"height":9,"width":7,"channels":1},"kind":"ink"}`}, fields(t, file, 14, 2))
	assert.Equal(t, []string{"N"}, fields(t, file, 7, 11, 2, 1, 2, 1, 2), "the batch size is free")
}

func TestTheNetworkIsLeftAsItWas(t *testing.T) {
	exported := networks(normal)
	for _, n := range exported {
		export(t, n)
	}
	assert.Equal(t, networks(normal), exported)
}

func TestBadNetworksAreRefused(t *testing.T) {
	_, err := Export(nil)
	require.ErrorContains(t, err, "nil")
	n := network(grey, normal, output)
	n.Layers[0].Bias = nil
	_, err = Export(n)
	require.ErrorContains(t, err, "layer 0: there are 0 biases")
}

func TestNoGorgoniaIsLinked(t *testing.T) {
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps").Output()
	require.NoError(t, err)
	assert.Contains(t, string(imports), "protowire")
	assert.NotContains(t, string(imports), "gorgonia")
}
