package packed

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/x/apcn/prep"
)

func TestPackingThenUnpackingIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, r := drawNetwork(t, normal)
		if n.Input.Shape.Channels == 1 {
			n.Input.Kind = prep.Kind(r.IntN(4))
		}
		if r.IntN(2) == 0 {
			n.Classes = rapid.SliceOfN(rapid.String(), len(n.Classes), len(n.Classes)).Draw(t, "classes")
		}
		for i := range n.Layers {
			l := &n.Layers[i]
			l.Precision = Precision{Bits: r.IntN(24)}
			scale := func() float32 { return float32(math.Exp2(float64(r.IntN(260) - 140))) }
			if r.IntN(2) == 0 {
				size := float32(math.Exp2(float64(r.IntN(100) - 50)))
				l.Precision = Precision{Step: l.Precision.Round(size * float32(math.Exp2(2-19*r.Float64())))}
				scale = func() float32 { return size }
			}
			for _, values := range [][]float32{l.Weights, l.Bias} {
				for j := range values {
					values[j] *= scale()
				}
			}
			if r.IntN(4) == 0 {
				for j, b := range l.Bias {
					l.Bias[j] = l.Precision.Round(b)
				}
			}
		}
		data := marshal(t, n)
		var read Network
		require.NoError(t, read.UnmarshalBinary(data))
		require.Equal(t, n.Rounded(), &read)
		require.Equal(t, &read, read.Rounded())
		require.Equal(t, data, marshal(t, &read))
	})
}

func TestTablesMatchTheirFormulas(t *testing.T) {
	for x := int64(1); x < 1<<60; x += 1 + x/37 {
		require.InDelta(t, unit*math.Log2(float64(x)), log2(x), 2.5)
	}
	for logit := int32(-maxLogit); logit < maxLogit; logit += 4 {
		require.InDelta(t, one/(1+math.Exp2(-float64(logit+2)/unit)), chance(logit), 1.01)
	}
}

func TestTheCoderFindsStructure(t *testing.T) {
	const rows, blocks, density = 784, 50, 0.1
	r := rand.New(rand.NewPCG(5, 6))
	n := synthetic(digits, []int{0, 0}, Layer{Blocks: blocks})
	l := &n.Layers[0]
	size := func() float64 {
		stats, err := Inspect(marshal(t, n))
		require.NoError(t, err)
		return float64(stats[0].Bytes)
	}
	clear(l.Bias)
	assert.Less(t, size(), 8.0, "an empty layer")

	for i := range rows * blocks {
		if r.Float64() < density {
			for u := range 2 {
				l.Weights[i/blocks*2*blocks+u*blocks+i%blocks] = l.Precision.Step * []float32{-2, -1, 1, 2}[r.IntN(4)]
			}
		}
	}
	kept := float64(countNonZero(l.Weights))
	q := kept / 2 / (rows * blocks)
	mask := -rows * blocks * (q*math.Log2(q) + (1-q)*math.Log2(1-q))
	assert.InEpsilon(t, (mask+2*kept)/8, size(), 0.025, "independent weights cost their entropy")

	for row := range slices.Chunk(l.Weights, 2*blocks) {
		for k := range blocks {
			row[blocks+k] = -row[k]
		}
	}
	opposed := size()
	assert.InEpsilon(t, (mask+kept)/8, opposed, 0.04, "an opposite unit is nearly free")

	for pair := range slices.Chunk(l.Weights, 2*28*2*blocks) {
		copy(pair[len(pair)/2:], pair)
	}
	assert.Less(t, size(), 0.97*opposed, "so is, in part, a weight like the one above it")
}

func TestInspect(t *testing.T) {
	n := leNet5()
	n.Layers[0].Weights[0] = -9 * 4 * n.Layers[0].Precision.Step
	n.Layers[3].Precision = Precision{Bits: 5}
	data := marshal(t, n)
	stats, err := Inspect(data)
	require.NoError(t, err)
	assert.Equal(t, LayerStats{countNonZero(n.Layers[0].Weights), 150, 5, 3, 2, Precision{Step: 0.125}, 6, stats[0].Bytes}, stats[0])
	assert.Equal(t, 5, stats[3].Bits)
	rest := len(data)
	for _, s := range stats {
		assert.Greater(t, s.Bytes, s.Kept/8)
		rest -= s.Bytes
	}
	assert.InDelta(t, 19, rest, 2, "the bytes outside the layers")
}

func TestDamagedFilesAreRefusedWithTheCause(t *testing.T) {
	data := marshal(t, leNet5())
	body := data[:len(data)-checksumSize]
	refused := func(data []byte, cause error, text string) {
		t.Helper()
		n := Network{Classes: []string{"kept"}}
		err := n.UnmarshalBinary(data)
		require.ErrorIs(t, err, cause)
		require.ErrorContains(t, err, text)
		require.Equal(t, Network{Classes: []string{"kept"}}, n)
	}
	refused(nil, ErrFormat, "empty")
	refused([]byte("<!DOCTYPE html><html>"), ErrFormat, "<!DOCTYPE")
	refused(slices.Concat([]byte("SBL\x02"), data[headerSize:]), ErrVersion, "2, and this library reads up to 1")
	refused(seal(slices.Concat([]byte("SBL\x00"), body[headerSize:])), ErrFormat, "no version 0")
	refused(seal(slices.Concat(body, []byte{0, 0})), ErrDamaged, "2 bytes follow")
	refused(seal(slices.Clone(body[:200])), ErrDamaged, "ends before the network does")
	for i := 1; i < len(data); i++ {
		refused(data[:i], ErrDamaged, "cut short")
	}
	for i := headerSize; i < len(data); i++ {
		flipped := slices.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		refused(flipped, ErrDamaged, "checksum")
	}
}

func TestLimitsAreCheckedBeforeAllocating(t *testing.T) {
	n := leNet300()
	n.Layers[0].Blocks, n.Layers[1].Blocks = 1<<14, 1<<14
	c := newWriter(append([]byte(magic), version))
	require.Error(t, n.codeStructure(c))
	data := seal(c.finish())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Load(data)
	runtime.ReadMemStats(&after)
	require.ErrorContains(t, err, "more than the limit of 67108864")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

// everyFeature is the network in testdata/v1.sbl. Its numbers are made without floating-point arithmetic that rounds.
func everyFeature() *Network {
	n := &Network{
		Input:   prep.Spec{Shape: prep.Shape{Height: 10, Width: 12, Channels: 3}},
		Classes: []string{"cat", "dog", "émeu"},
		Layers: []Layer{
			{Kernel: 3, Pad: 1, Blocks: 2, Units: 2, Activation: LWTAMaps, Pool: Pool{3, 2, 1}, Precision: Precision{Step: 0.1875}},
			{Kernel: 2, Blocks: 2, Units: 3, Activation: LWTA, Precision: Precision{Bits: 3}},
			{Blocks: 3, Units: 2, Activation: Maxout, Precision: Precision{Step: 0.03125}},
			{Blocks: 5, Units: 1, Activation: ReLU},
			{Blocks: 3, Units: 1, Precision: Precision{Bits: 23}},
		},
	}
	r := rand.NewPCG(7, 8)
	value := func() float32 { return float32(int(r.Uint64()%129)-64) * float32(min(r.Uint64()%3, 1)) / 64 }
	in := n.input()
	for i := range n.Layers {
		l := &n.Layers[i]
		l.Weights, l.Bias = generate(l.field(in).size()*l.columns(), value), generate(l.columns(), value)
		in = l.output(in)
	}
	return n.Rounded()
}

func TestAFileOfVersion1StillOpens(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.sbl")
	require.NoError(t, err)
	var read Network
	require.NoError(t, read.UnmarshalBinary(data))
	require.Equal(t, everyFeature(), &read)
	p, err := Load(data)
	require.NoError(t, err)
	input := randomInputs(&read, 1)
	want, _ := reference(everyFeature(), input)
	assert.InDeltaSlice(t, want, logits(t, p, input), 1e-3)
}

// FuzzLoad gives each body a right checksum, so that the decoder sees it.
func FuzzLoad(f *testing.F) {
	for _, n := range []*Network{everyFeature(), synthetic(digits, []int{20, 10}, Layer{Blocks: 2})} {
		data := marshal(f, n)
		f.Add(data[headerSize : len(data)-checksumSize])
	}
	f.Add([]byte{})
	f.Add(make([]byte, 64))
	f.Add(slices.Repeat([]byte{0xff}, 64))
	f.Fuzz(func(t *testing.T, body []byte) {
		if _, err := Load(body); err != nil {
			require.True(t, errors.Is(err, ErrFormat) || errors.Is(err, ErrVersion) || errors.Is(err, ErrDamaged), "%v", err)
		}
		var n, again Network
		if err := n.UnmarshalBinary(seal(slices.Concat([]byte(magic), []byte{version}, body))); err != nil {
			require.ErrorIs(t, err, ErrDamaged)
			return
		}
		require.NoError(t, again.UnmarshalBinary(marshal(t, &n)))
		require.Equal(t, &n, &again)
		if n.input().size() <= 1<<12 {
			if err := predictor(t, &n).Probabilities(make([]float32, len(n.Classes)), randomInputs(&n, 1)); err != nil {
				require.ErrorContains(t, err, "overflow")
			}
		}
	})
}
