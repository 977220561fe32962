package tensorfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sampleMeta = map[string]string{"note": `<é & "q">`}

func sample() []Tensor {
	return []Tensor{
		{"w", []int{2, 3}, []float32{1, -2, 0, math.MaxFloat32, math.SmallestNonzeroFloat32, 0.1}},
		{"layer/b", []int{2}, []float32{7, 8}},
		{"scalar", nil, []float32{9}},
		{"empty", []int{0, 4}, []float32{}},
	}
}

func zeroed(tensors []Tensor) []Tensor {
	for _, t := range tensors {
		clear(t.Data)
	}
	return tensors
}

func written(t testing.TB, tensors []Tensor) []byte {
	t.Helper()
	var b bytes.Buffer
	require.NoError(t, Write(&b, tensors, sampleMeta))
	return b.Bytes()
}

// foreign is a file as another program would write it, without a checksum.
func foreign(header, body string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+body...)
}

func read(data []byte, into []Tensor) error {
	f, err := Parse(data)
	if err != nil {
		return err
	}
	return f.ReadInto(into)
}

func TestRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.safetensors")
	require.NoError(t, Save(path, sample(), sampleMeta))
	f, err := Open(path)
	require.NoError(t, err)
	got := zeroed(sample())
	require.NoError(t, f.ReadInto(got))
	assert.Equal(t, sample(), got)
	assert.Equal(t, sampleMeta, f.Meta)
}

func TestBytesDoNotDependOnOrder(t *testing.T) {
	reversed := sample()
	slices.Reverse(reversed)
	assert.Equal(t, written(t, sample()), written(t, reversed))
}

func TestWriteRefuses(t *testing.T) {
	one := []float32{1}
	for want, c := range map[string]struct {
		tensors []Tensor
		meta    map[string]string
	}{
		`"x" holds NaN at index 1`:       {tensors: []Tensor{{"x", []int{2}, []float32{0, float32(math.NaN())}}}},
		`"x" holds -Inf at index 0`:      {tensors: []Tensor{{"x", nil, []float32{float32(math.Inf(-1))}}}},
		`has shape [2 2] but 1 values`:   {tensors: []Tensor{{"x", []int{2, 2}, one}}},
		`negative size`:                  {tensors: []Tensor{{"x", []int{-1, -1}, one}}},
		`two tensors are named "x"`:      {tensors: []Tensor{{"x", nil, one}, {"x", nil, one}}},
		`"__metadata__" cannot be`:       {tensors: []Tensor{{"__metadata__", nil, one}}},
		`"crc32c" is reserved`:           {meta: map[string]string{"crc32c": "0"}},
		`entry "key" is not valid UTF-8`: {meta: map[string]string{"key": "\xff"}},
	} {
		var b bytes.Buffer
		require.ErrorContains(t, Write(&b, c.tensors, c.meta), want)
		assert.Zero(t, b.Len(), want)
	}
}

func TestReadIntoIsAllOrNothing(t *testing.T) {
	data := written(t, sample())
	for want, change := range map[string]func([]Tensor) []Tensor{
		`"layer/b" has shape [2] in the file, want [1 2]`: func(s []Tensor) []Tensor { s[1].Shape = []int{1, 2}; return s },
		`"layer/b" has shape [2] but 1 values`:            func(s []Tensor) []Tensor { s[1].Data = s[1].Data[:1]; return s },
		`missing from the file: ["more"]`:                 func(s []Tensor) []Tensor { return append(s, Tensor{Name: "more"}) },
		`unexpected in the file: ["empty" "scalar"]`:      func(s []Tensor) []Tensor { return s[:2] },
	} {
		into := change(zeroed(sample()))
		require.ErrorContains(t, read(data, into), want)
		assert.Equal(t, make([]float32, 6), into[0].Data, want)
	}
}

func TestForeignFiles(t *testing.T) {
	const header = `{"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`
	into := []Tensor{{"x", []int{1}, []float32{0}}}
	require.NoError(t, read(foreign(header, "\x00\x00\xc0\x3f"), into))
	assert.Equal(t, []float32{1.5}, into[0].Data)

	require.ErrorContains(t, read(foreign(header, "\x00\x00\x80\x7f"), into), `"x" holds +Inf at index 0`)
	half := foreign(`{"x":{"dtype":"F16","shape":[1],"data_offsets":[0,2]}}`, "\x00\x00")
	require.ErrorContains(t, read(half, into), "type F16 in the file, want F32")
}

func TestDamageNeverChangesWhatIsRead(t *testing.T) {
	data := written(t, sample())
	for n := range data {
		_, err := Parse(data[:n])
		require.ErrorContains(t, err, "cut short")
	}
	for bit := range 8 * len(data) {
		damaged := slices.Clone(data)
		damaged[bit/8] ^= 1 << (bit % 8)
		f, err := Parse(damaged)
		if err != nil {
			continue
		}
		// A flip in the checksum's own name passes, and harms nothing.
		got := zeroed(sample())
		require.NoError(t, f.ReadInto(got), "bit %d", bit)
		require.Equal(t, sample(), got, "bit %d", bit)
		require.Equal(t, sampleMeta["note"], f.Meta["note"], "bit %d", bit)
	}
}

func TestFailedSaveKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "m")
	require.NoError(t, Save(path, sample(), sampleMeta))
	require.ErrorContains(t, Save(path, []Tensor{{Name: "x"}}, nil), path)

	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, written(t, sample()), data)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestSavePermissions(t *testing.T) {
	mode := func(path string) os.FileMode {
		info, err := os.Stat(path)
		require.NoError(t, err)
		return info.Mode()
	}
	plain, saved := filepath.Join(t.TempDir(), "plain"), filepath.Join(t.TempDir(), "saved")
	require.NoError(t, os.WriteFile(plain, nil, 0o666))
	require.NoError(t, Save(saved, sample(), nil))
	assert.Equal(t, mode(plain), mode(saved))

	require.NoError(t, os.Chmod(saved, 0o600))
	private := mode(saved)
	require.NoError(t, Save(saved, sample(), nil))
	assert.Equal(t, private, mode(saved))
}

func FuzzParse(f *testing.F) {
	f.Add(written(f, sample()))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff{}"))
	f.Add([]byte("<html>404 Not Found</html>"))
	for _, header := range []string{
		`null`, `[]`, `{}`, `{"w":null}`, `{"__metadata__":{"crc32c":1}}`,
		`{"w":{"dtype":"F32","shape":[1],"data_offsets":[4,0]}}`,
		`{"w":{"dtype":"F32","shape":[4611686018427387905],"data_offsets":[0,4]}}`,
		`{"w":{"dtype":"U8","shape":[18446744073709551615],"data_offsets":[0,18446744073709551615]}}`,
		`{"w":{"dtype":"F32","shape":[0,18446744073709551615],"data_offsets":[0,0]}}`,
	} {
		f.Add(foreign(header, ""))
		f.Add(foreign(header, "four"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		into := sample()
		if read(data, into) != nil {
			require.Equal(t, sample(), into)
		} else {
			require.NoError(t, Write(io.Discard, into, nil))
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	const n = 10 << 20
	tensors := []Tensor{{"w", []int{n}, slices.Repeat([]float32{1}, n)}}
	b.SetBytes(4 * n)
	for b.Loop() {
		require.NoError(b, Write(io.Discard, tensors, nil))
	}
}
