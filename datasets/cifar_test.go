package datasets

import (
	"bytes"
	"image/color"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tinyCIFAR has two images in each batch, labelled with the batch's index.
func tinyCIFAR() tree {
	files := tree{}
	for i, name := range cifarBatches {
		files[name] = noise(uint64(i), 2*cifarRecord)
		files[name][0], files[name][cifarRecord] = byte(i), byte(i)
	}
	return files
}

func TestCIFARLayouts(t *testing.T) {
	folder := tinyCIFAR().under("cifar-10-batches-bin/")
	want, err := CIFAR10(t.Context(), Dir(folder.under("cifar-10/").write(t)))
	require.NoError(t, err)
	assert.Equal(t, []int{10, 2, 4, 5}, []int{want.Train.Len(), want.Test.Len(), want.Train.Label(9), want.Test.Label(0)})
	pixel := tinyCIFAR()["test_batch.bin"][cifarRecord+1+2*32+3:]
	assert.Equal(t, color.RGBA{R: pixel[0], G: pixel[1024], B: pixel[2048], A: 255}, want.Test.Image(1).At(3, 2))

	archive := folder.with(tree{"../escape": {1}, "cifar-10-batches-bin/._test_batch.bin": {1}}).tarred(t)
	for name, files := range map[string]tree{
		"tarball":      {"cifar-10/cifar-10-binary.tar.gz": gzipped(t, archive)},
		"gunzipped":    {"cifar-10-binary.tar": archive},
		"bare folder":  folder,
		"bare batches": tinyCIFAR(),
	} {
		got, err := CIFAR10(t.Context(), Dir(files.write(t)))
		require.NoError(t, err, name)
		assert.Equal(t, fingerprints(want), fingerprints(got), name)
	}
}

func TestDamagedCIFAR(t *testing.T) {
	const tarball, needed = "cifar-10-binary.tar.gz", "the binary edition, cifar-10-binary.tar.gz, is needed"
	good, pickles := tinyCIFAR(), tree{"cifar-10-batches-py/data_batch_1": {0x80, 2}}
	packed := gzipped(t, good.tarred(t))
	for _, c := range []struct {
		files tree
		want  string
	}{
		{pickles, needed},
		{tree{"cifar-10-python.tar.gz": {1}}, needed},
		{tree{tarball: pickles.tarred(t)}, needed},
		{tree{tarball: errorPage}, tarball + ": not a tar archive: it looks like a web page"},
		{tree{tarball: packed[:len(packed)/2]}, "cut short"},
		{tree{tarball: flipped(packed, len(packed)-6)}, "invalid checksum"},
		{tree{tarball: tree{"data_batch_1.bin": good["data_batch_1.bin"]}.tarred(t)}, "has no data_batch_2.bin"},
		{good.with(tree{"test_batch.bin": make([]byte, 5000)}), "test_batch.bin: the file is cut short"},
		{good.with(tree{"test_batch.bin": bytes.Repeat([]byte{10}, cifarRecord)}), "test_batch.bin: label 0 is 10"},
	} {
		_, err := CIFAR10(t.Context(), Dir(c.files.under("cifar-10/").write(t)))
		assert.ErrorContains(t, err, c.want)
	}
}

func FuzzCIFAR(f *testing.F) {
	f.Add(tinyCIFAR().tarred(f))
	f.Add(gzipped(f, tree{"test_batch.bin": make([]byte, cifarRecord)}.tarred(f)))
	f.Add(errorPage)
	var r cifarReader
	f.Fuzz(func(t *testing.T, content []byte) {
		r.labels = [6][]int{}
		if r.archive(t.Context(), bytes.NewReader(content), int64(len(content))) == nil {
			data, err := r.data()
			require.NoError(t, err)
			require.Positive(t, data.Test.Len())
		}
	})
}
