package packed

import (
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPredictorMatchesTheReference(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			n, r := drawNetwork(t, whole)
			inputs := generate(rapid.IntRange(1, 4).Draw(t, "batch")*n.input().size(), func() float32 { return whole(r) })
			var want []float32
			winners := make([][]int, len(n.Layers))
			for input := range slices.Chunk(inputs, n.input().size()) {
				z, chosen := reference(n, input)
				want = append(want, z...)
				for i := range winners {
					winners[i] = append(winners[i], chosen[i]...)
				}
			}
			p := predictor(t, n)
			require.Equal(t, want, logits(t, p, inputs))
			for i, l := range n.Layers {
				if got, err := p.Winners(i, inputs); l.Activation.competes() {
					require.NoError(t, err)
					require.Equal(t, winners[i], got)
				} else {
					require.ErrorContains(t, err, "has no winners")
				}
			}
		})
	})
}

func randomInputs(n *Network, batch int) []float32 {
	r := rand.New(rand.NewPCG(3, 4))
	return generate(batch*n.input().size(), func() float32 { return max(0, 2*r.Float32()-1) })
}

func TestFullSizeNetworksMatchTheReference(t *testing.T) {
	for _, n := range []*Network{leNet300(), leNet5(), convNet()} {
		input := randomInputs(n, 1)
		want, _ := reference(n, input)
		onEachPath(t, func(t *testing.T) {
			assert.InDeltaSlice(t, want, logits(t, predictor(t, n), input), 1e-4*float64(slices.Max(want)-slices.Min(want)))
		})
	}
}

func bitsOf(values []float32) (all []uint32) {
	for _, v := range values {
		all = append(all, math.Float32bits(v))
	}
	return all
}

func TestSameBitsAloneInABatchAndConcurrently(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	onEachPath(t, func(t *testing.T) {
		for _, n := range []*Network{leNet300(), leNet5()} {
			p, inputs := predictor(t, n), randomInputs(n, 2*maxChunk+5)
			var alone []float32
			for input := range slices.Chunk(inputs, n.input().size()) {
				alone = append(alone, logits(t, p, input)...)
			}
			for _, threads := range []int{1, 3} {
				runtime.GOMAXPROCS(threads)
				var callers sync.WaitGroup
				for range 3 {
					callers.Go(func() {
						together := make([]float32, len(alone))
						if assert.NoError(t, p.Logits(together, inputs)) {
							assert.Equal(t, bitsOf(alone), bitsOf(together))
						}
					})
				}
				callers.Wait()
			}
		}
	})
}

func TestThreadsShareALargeConvolutionToTheBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	n := convNet()
	p, input := predictor(t, n), randomInputs(n, 1)
	alone := logits(t, p, input)
	for _, threads := range []int{2, 3, 8} {
		runtime.GOMAXPROCS(threads)
		assert.Equal(t, bitsOf(alone), bitsOf(logits(t, p, input)))
	}
}

func TestRawCallsDoNotAllocate(t *testing.T) {
	for _, n := range []*Network{leNet300(), leNet5()} {
		for _, batch := range []int{1, 2 * maxChunk} {
			p, inputs, dst := predictor(t, n), randomInputs(n, batch), make([]float32, 10*batch)
			// The race detector makes a sync.Pool drop some of what it is given.
			fewest := math.Inf(1)
			for try := 0; try < 20 && fewest > 0; try++ {
				fewest = testing.AllocsPerRun(1, func() { _ = p.Probabilities(dst, inputs) })
			}
			assert.Zero(t, fewest)
		}
	}
}

func TestPredictIsTheSoftmaxOfThePreparedImage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.sbl")
	n := leNet5()
	n.Classes = []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}
	require.NoError(t, os.WriteFile(path, marshal(t, n), 0o600))
	p, err := Open(path)
	require.NoError(t, err)

	img := image.NewGray(image.Rect(0, 0, 60, 40))
	for i := 5; i < 35; i++ {
		copy(img.Pix[i*img.Stride+i:], []byte{255, 255, 255, 255})
	}
	input := make([]float32, 784)
	require.NoError(t, digits.Apply(input, img))
	z, _ := reference(n, input)
	sum := 0.0
	for _, v := range z {
		sum += math.Exp(float64(v))
	}
	probabilities := make([]float32, 10)
	require.NoError(t, p.Probabilities(probabilities, input))
	for i, v := range z {
		assert.InDelta(t, math.Exp(float64(v))/sum, probabilities[i], 1e-5)
	}
	got, err := p.Predict(img)
	require.NoError(t, err)
	label := slices.Index(z, slices.Max(z))
	assert.Equal(t, Prediction{label, n.Classes[label], probabilities[label]}, got)

	extreme := []float32{-3e38, 3e38}
	softmax(extreme)
	assert.Equal(t, []float32{0, 1}, extreme)
}

func TestBadCallsNameTheCause(t *testing.T) {
	n := leNet300()
	p, inputs, dst := predictor(t, n), randomInputs(n, 100), make([]float32, 1000)
	require.NoError(t, p.Logits(nil, nil))
	require.ErrorContains(t, p.Logits(dst, inputs[:785]), "785 values are no whole number of inputs (28, 28, 1)")
	require.ErrorContains(t, p.Logits(dst[:10], inputs), "dst has 10 values, but (100 inputs, 10 classes) takes 1000")
	_, err := p.Winners(3, inputs)
	require.ErrorContains(t, err, "the layer is 3, but must be from 0 to 2")
	_, err = p.Predict(nil)
	require.ErrorContains(t, err, "the image is nil")
	_, err = Open(filepath.Join(t.TempDir(), "missing.sbl"))
	require.ErrorIs(t, err, os.ErrNotExist)
	_, err = Open("doc.go")
	require.ErrorContains(t, err, "doc.go: not an .sbl file")

	onEachPath(t, func(t *testing.T) {
		for _, bad := range []float32{nan, inf, -inf} {
			spoilt := slices.Clone(inputs)
			spoilt[70*784+1] = bad // a pixel that no weight reads
			require.ErrorContains(t, p.Probabilities(dst, spoilt), "inputs[54881], value 1 of input 70")
			require.ErrorContains(t, p.Logits(dst[:10], spoilt[70*784:][:784]), "inputs[1], value 1 of input 0")
			_, err = p.Winners(0, spoilt)
			require.ErrorContains(t, err, "inputs[54881]")
		}
		require.NoError(t, p.Logits(dst, inputs), "a failure leaves nothing behind")
		require.ErrorContains(t, p.Logits(dst[:10], slices.Repeat([]float32{math.MaxFloat32}, 784)), "logits of input 0 overflow")
	})
}
