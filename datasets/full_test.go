package datasets

import (
	"errors"
	"image/png"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// full returns the published data set from the data folder, or skips.
func full(t testing.TB, s *source) *Data {
	if testing.Short() {
		t.Skip("reads a full data set")
	}
	data, err := s.load(t.Context(), nil)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("needs the full data: %v", err)
	}
	require.NoError(t, err)
	return data
}

func TestFullSets(t *testing.T) {
	for s, want := range map[*source][]int{
		&mnist: {60000, 10000}, &fashion: {60000, 10000}, &cifar: {50000, 10000}, &omniglot: {23120, 4080, 5260},
	} {
		t.Run(s.name, func(t *testing.T) {
			data := full(t, s)
			assert.Equal(t, s.name, data.Name)
			for i, set := range []*Set{data.Train, data.Test, data.Transfer}[:len(want)] {
				assert.Equal(t, want[i], set.Len())
			}
			assertUnchanged(t, data.Test)
			switch s {
			case &mnist:
				assert.Equal(t, fingerprints(&Data{Train: data.Train.Head(5200), Test: data.Test.Head(1000)}), fingerprints(sample(t)))
			case &omniglot:
				assertNearestPixel(t, data)
			}
		})
	}
}

// assertNearestPixel checks that the evaluation alphabets are in data as the APCN authors resampled them.
func assertNearestPixel(t *testing.T, data *Data) {
	c, err := newConfig(nil, nil)
	require.NoError(t, err)
	zips := omniglot.find(c.dir, "images_evaluation.zip")
	if zips == nil {
		t.Skip("needs images_evaluation.zip")
	}
	loaded := map[string]bool{}
	for _, set := range []*Set{data.Train, data.Test, data.Transfer} {
		for i := range set.Len() {
			loaded[set.classes[set.Label(i)]+string(set.bytes(i))] = true
		}
	}
	drawings, err := zipFileDrawings(zips[0])
	require.NoError(t, err)
	for _, d := range drawings {
		r, err := d.open()
		require.NoError(t, err)
		img, err := png.Decode(r)
		require.NoError(t, errors.Join(err, r.Close()))
		want := make([]byte, 1024)
		for i := range want {
			paper, _, _, _ := img.At(int((float64(i%32)+0.5)*105/32), int((float64(i/32)+0.5)*105/32)).RGBA()
			want[i] = ^byte(paper)
		}
		require.True(t, loaded[d.alphabet+"/"+d.character+string(want)], d.path)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, s := range []*source{&mnist, &fashion, &cifar, &omniglot} {
		b.Run(s.name, func(b *testing.B) {
			for b.Loop() {
				full(b, s)
			}
		})
	}
}
