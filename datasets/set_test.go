package datasets

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/prep"
)

var dot = prep.Spec{Shape: prep.Shape{Height: 1, Width: 1, Channels: 1}}

func must(t testing.TB) func(*Set, error) *Set {
	return func(s *Set, err error) *Set {
		t.Helper()
		require.NoError(t, err)
		return s
	}
}

func TestFill(t *testing.T) {
	set := must(t)(New(dot, []uint8{0, 51, 255}, []int{2, 0, 1}, nil))
	assert.Equal(t, []string{"0", "1", "2"}, set.Classes())
	var b Batch
	indices := []int{2, 1, 2}
	set.Fill(&b, indices)
	assert.Equal(t, Batch{3, dot.Shape, []float32{1, 0.2, 1}, []float32{1, 0, 1}}, b)
	assert.Zero(t, testing.AllocsPerRun(5, func() { set.Fill(&b, indices) }))

	unlabelled := must(t)(New(dot, []uint8{51}, nil, nil))
	unlabelled.Fill(&b, []int{0})
	assert.Equal(t, Batch{1, dot.Shape, []float32{0.2}, []float32{}}, b)
	assert.Nil(t, unlabelled.Classes())
	assert.Equal(t, -1, unlabelled.Label(0))
}

func TestImageComesBackAsInABatch(t *testing.T) {
	grey, colour := prep.Shape{Height: 5, Width: 7, Channels: 1}, prep.Shape{Height: 5, Width: 7, Channels: 3}
	for _, spec := range []prep.Spec{
		{Shape: colour}, {Shape: grey}, {Shape: grey, Kind: prep.Ink}, {Shape: grey, Kind: prep.Strokes}, {Shape: grey, Kind: prep.Object},
	} {
		set := must(t)(New(spec, noise(1, 2*spec.Shape.Size()), nil, nil))
		var b Batch
		set.Fill(&b, []int{1})
		got := make([]float32, spec.Shape.Size())
		require.NoError(t, spec.Apply(got, set.Image(1)))
		assert.Equal(t, b.Images, got)
		again := must(t)(FromImages(spec, []image.Image{set.Image(0), set.Image(1)}, nil, nil))
		assert.Equal(t, set.Fingerprint(), again.Fingerprint())
	}
}

func TestSubsetsAndFingerprints(t *testing.T) {
	set := must(t)(New(dot, []uint8{10, 20, 30}, []int{0, 1, 0}, nil))
	subset := must(t)(must(t)(set.Subset([]int{2, 1, 0})).Subset([]int{0, 1}))
	assert.Equal(t, must(t)(New(dot, []uint8{30, 20}, []int{0, 1}, nil)).Fingerprint(), subset.Fingerprint())
	assert.Equal(t, set.Fingerprint(), set.Head(9).Fingerprint())
	assert.Zero(t, set.Head(-1).Len())
	for name, other := range map[string]*Set{
		"order":   must(t)(set.Subset([]int{2, 1, 0})),
		"length":  set.Head(2),
		"pixel":   must(t)(New(dot, []uint8{10, 20, 31}, []int{0, 1, 0}, nil)),
		"label":   must(t)(New(dot, []uint8{10, 20, 30}, []int{0, 1, 1}, nil)),
		"classes": must(t)(New(dot, []uint8{10, 20, 30}, []int{0, 1, 0}, []string{"a", "b"})),
		"kind":    must(t)(New(prep.Spec{Shape: dot.Shape, Kind: prep.Ink}, []uint8{10, 20, 30}, []int{0, 1, 0}, nil)),
	} {
		assert.NotEqual(t, set.Fingerprint(), other.Fingerprint(), name)
	}
}

func TestSplit(t *testing.T) {
	split := func(labels []int, n int, fraction float64, seed uint64) (held *Set) {
		set := must(t)(New(dot, make([]uint8, n), labels, nil))
		rest, held, err := set.Split(fraction, seed)
		require.NoError(t, err)
		assert.Equal(t, set.rows, slices.Sorted(slices.Values(slices.Concat(rest.rows, held.rows))))
		return held
	}
	uneven := slices.Concat(slices.Repeat([]int{0, 0, 0, 1}, 20), []int{2})
	counts := make([]int, 3)
	held := split(uneven, 81, 0.6, 1)
	for i := range held.Len() {
		counts[held.Label(i)]++
	}
	assert.Equal(t, []int{36, 12, 0}, counts, "a class keeps its only image")
	assert.Equal(t, held.rows, split(uneven, 81, 0.6, 1).rows)
	assert.NotEqual(t, held.rows, split(uneven, 81, 0.6, 2).rows)

	small := make([]int, 200)
	for i := range small {
		small[i] = i / 4
	}
	assert.Equal(t, 10, split(small, 200, 0.05, 1).Len(), "small classes still add up")
	assert.Equal(t, 3, split(nil, 10, 0.3, 1).Len())
	assert.Zero(t, split(nil, 10, 0, 1).Len())
}

func TestBadArguments(t *testing.T) {
	failure := func(_ *Set, err error) error { return err }
	set, pair := must(t)(New(dot, []uint8{1}, nil, nil)), prep.Spec{Shape: prep.Shape{Height: 1, Width: 2, Channels: 1}}
	_, _, splitErr := set.Split(math.NaN(), 1)
	for want, err := range map[string]error{
		"pixels has 3 values":         failure(New(pair, []uint8{1, 2, 3}, nil, nil)),
		"height and width":            failure(New(prep.Spec{}, []uint8{1}, nil, nil)),
		"2 labels for 1 images":       failure(New(dot, []uint8{1}, []int{0, 1}, nil)),
		"labels[0] is 1, want 0 to 0": failure(New(dot, []uint8{1}, []int{1}, []string{"a"})),
		"labels[0] is -1":             failure(New(dot, []uint8{1}, []int{-1}, nil)),
		"images is empty":             failure(FromImages(dot, nil, nil, nil)),
		"images[1]: prep: the image":  failure(FromImages(dot, []image.Image{set.Image(0), nil}, nil, nil)),
		"indices[1] is 1":             failure(set.Subset([]int{0, 1})),
		"fraction is NaN":             splitErr,
	} {
		assert.ErrorContains(t, err, want)
	}
}

func BenchmarkFill(b *testing.B) {
	data, err := Sample()
	require.NoError(b, err)
	var batch Batch
	indices := data.Train.rows[:128]
	for b.Loop() {
		data.Train.Fill(&batch, indices)
	}
}
