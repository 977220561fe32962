package onnx

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/sblwta/packed"
)

// networks returns networks with every activation in each of its forms, and all kinds of windows.
func networks(draw func(*rand.Rand) float32) map[string]*packed.Network {
	all := map[string]*packed.Network{
		"scattered": reading(draw, scattered),
		"middle":    reading(draw, middle),
		"blind":     reading(draw, func(int) bool { return false }),
	}
	for a := range packed.LWTAMaps + 1 {
		for units := 1; units <= 4 && (units == 1 || a >= packed.Maxout); units++ {
			dense := func(blocks int) packed.Layer {
				return packed.Layer{Blocks: blocks, Units: units, Activation: min(a, packed.LWTA)}
			}
			conv := func(blocks, kernel, pad int, pool packed.Pool) packed.Layer {
				return packed.Layer{Blocks: blocks, Units: units, Activation: a, Kernel: kernel, Pad: pad, Pool: pool}
			}
			for name, n := range map[string]*packed.Network{
				"dense":      network(colour, draw, dense(70), dense(5), output),
				"last":       network(grey, draw, dense(3)),
				"grey":       network(grey, draw, conv(3, 3, 0, packed.Pool{Size: 2, Stride: 2}), conv(2, 2, 1, packed.Pool{}), dense(4), output),
				"colour":     network(colour, draw, conv(4, 5, 2, packed.Pool{Size: 3, Stride: 2, Pad: 1}), conv(3, 3, 2, packed.Pool{Size: 3, Stride: 1, Pad: 2}), output),
				"dense-conv": network(grey, draw, dense(4), conv(16, 2, 1, packed.Pool{Size: 1, Stride: 3}), output),
			} {
				all[fmt.Sprint(a, "-", units, "-", name)] = n
			}
		}
	}
	return all
}

func TestONNXRuntimeAgreesWithThePredictor(t *testing.T) {
	python := os.Getenv("APCN_JAX")
	if python == "" {
		t.Skip("APCN_JAX does not name a Python that has onnx and onnxruntime")
	}
	// With whole numbers nothing is rounded, so every tie must go to the same unit.
	for kind, c := range map[string]struct {
		draw      func(*rand.Rand) float32
		tolerance float64
	}{"whole": {whole, 0}, "normal": {normal, 1e-3}} {
		t.Run(kind, func(t *testing.T) {
			const batch = 9
			dir, all, want := t.TempDir(), networks(c.draw), map[string][]float32{}
			for name, n := range all {
				inputs := generate(batch*n.Input.Shape.Size(), rand.New(rand.NewPCG(3, 4)), c.draw)
				p, err := n.Predictor()
				require.NoError(t, err)
				want[name] = make([]float32, batch*len(n.Classes))
				require.NoError(t, p.Logits(want[name], inputs))
				raw, err := binary.Append(nil, binary.LittleEndian, inputs)
				require.NoError(t, err)
				require.NoError(t, os.WriteFile(filepath.Join(dir, name+".in"), raw, 0o600))
				require.NoError(t, os.WriteFile(filepath.Join(dir, name+".onnx"), export(t, n), 0o600))
			}
			cmd := exec.CommandContext(t.Context(), python, filepath.Join("testdata", "run.py"), dir)
			cmd.Stderr = t.Output()
			out, err := cmd.Output()
			require.NoError(t, err)
			var results map[string]struct {
				Metadata map[string]string
				Logits   map[string][]float32
			}
			require.NoError(t, json.Unmarshal(out, &results))
			for name, n := range all {
				var classes []string
				require.NoError(t, json.Unmarshal([]byte(results[name].Metadata["classes"]), &classes), name)
				assert.Equal(t, n.Classes, classes)
				require.Len(t, results[name].Logits, 3)
				for how, got := range results[name].Logits {
					require.Len(t, got, len(want[name]))
					assert.InDeltaSlice(t, want[name], got, c.tolerance, "%s, %s", name, how)
					assert.Equal(t, labels(want[name], len(classes)), labels(got, len(classes)), "%s, %s", name, how)
				}
			}
		})
	}
}

func labels(logits []float32, classes int) (best []int) {
	for row := range slices.Chunk(logits, classes) {
		best = append(best, slices.Index(row, slices.Max(row)))
	}
	return best
}
