package datasets

import (
	"bytes"
	"context"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const trainImages, trainLabels = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"

func tinyMNIST() tree {
	return tree{
		trainImages:              idx(noise(1, 3*784), 3, 28, 28),
		trainLabels:              idx([]byte{5, 0, 9}, 3),
		"t10k-images-idx3-ubyte": idx(noise(2, 2*784), 2, 28, 28),
		"t10k-labels-idx1-ubyte": idx([]byte{7, 2}, 2),
	}
}

func gzipEach(t *testing.T, files tree, suffix string) tree {
	out := tree{}
	for name, content := range files {
		out[name+suffix] = gzipped(t, content)
	}
	return out
}

func TestMNISTLayouts(t *testing.T) {
	plain := tinyMNIST()
	dotted := func(name string) string { return strings.Replace(name, "-idx", ".idx", 1) }
	want, err := MNIST(t.Context(), Dir(plain.under("mnist/").write(t)))
	require.NoError(t, err)
	assert.Equal(t, "MNIST (modified)", want.Name)
	assert.Equal(t, noise(1, 3*784), want.Train.pixels)
	assert.Equal(t, []int{7, 2}, want.Test.labels)
	for name, dir := range map[string]string{
		"published":       gzipEach(t, plain, ".gz").under("mnist/").write(t),
		"7-Zip":           plain.renamed(dotted).under("mnist/").write(t),
		"7-Zip's folders": plain.renamed(func(name string) string { return "mnist/" + name + "/" + dotted(name) }).write(t),
		"no .gz":          gzipEach(t, plain, "").under("mnist/").write(t),
		".gz but plain":   plain.renamed(func(name string) string { return "mnist/" + name + ".gz" }).write(t),
		"torchvision":     plain.with(gzipEach(t, plain, ".gz")).under("MNIST/raw/").write(t),
		"its own folder":  filepath.Join(plain.under("mnist/").write(t), "mnist"),
		"its raw folder":  filepath.Join(plain.under("MNIST/raw/").write(t), "MNIST", "raw"),
	} {
		t.Setenv("APCN_DATA", dir)
		got, err := MNIST(t.Context(), Dir(""))
		require.NoError(t, err, name)
		assert.Equal(t, fingerprints(want), fingerprints(got), name)
	}
}

func TestMNISTIsNotFashion(t *testing.T) {
	files := tinyMNIST()
	_, err := FashionMNIST(t.Context(), Dir(files.under("mnist/").write(t)))
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = MNIST(t.Context(), Dir(files.write(t)))
	require.ErrorContains(t, err, "neither the published data nor in a folder named mnist")

	for _, content := range files {
		a, err := parseIDX(bytes.NewReader(content), int64(len(content)))
		require.NoError(t, err)
		sum := crc32.ChecksumIEEE(a.data)
		idxOwners[sum] = fashion.name
		t.Cleanup(func() { delete(idxOwners, sum) })
	}
	_, err = FashionMNIST(t.Context(), Dir(files.write(t)))
	require.NoError(t, err, "published files need no named folder")
	for _, folder := range []string{"", "mnist/"} {
		_, err = MNIST(t.Context(), Dir(files.under(folder).write(t)))
		assert.ErrorContains(t, err, "belongs to Fashion-MNIST")
	}
}

func TestOfflineErrorSaysWhatGoesWhere(t *testing.T) {
	dir := tree{"mnist/" + trainImages: tinyMNIST()[trainImages]}.write(t)
	_, err := MNIST(t.Context(), Dir(dir))
	require.ErrorContains(t, err, "missing train-labels-idx1-ubyte.gz, t10k-images-idx3-ubyte.gz, t10k-labels-idx1-ubyte.gz:")
	require.ErrorContains(t, err, "put it in "+filepath.Join(dir, "mnist"))
	require.ErrorContains(t, err, mnist.mirrors[0])
	assert.ErrorContains(t, err, "APCN_OFFLINE")
}

func TestCancelledLoad(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := MNIST(ctx, Dir(tinyMNIST().under("mnist/").write(t)))
	assert.ErrorIs(t, err, context.Canceled)
}

type damage struct {
	name    string
	content []byte
	want    string
}

func damagedIDX(t testing.TB) []damage {
	images := tinyMNIST()[trainImages]
	packed := gzipped(t, images)
	return []damage{
		{trainImages, errorPage, "not IDX data: it looks like a web page"},
		{trainImages, nil, "not IDX data: the file is empty"},
		{trainImages, images[:10], "cut short"},
		{trainImages, images[:900], "cut short"},
		{trainImages, packed[:900], "cut short"},
		{trainImages, packed[:len(packed)-2], "cut short"},
		{trainImages, flipped(packed, len(packed)-6), "invalid checksum"},
		{trainImages, append(images, 0), "more data than"},
		{trainImages, flipped(images, 2), "want unsigned bytes"},
		{trainImages, idx(nil, 1<<31, 1<<31, 4), "limit"},
		{trainImages, gzipped(t, idx(nil, 1e6, 28, 28)), "its header claims"},
		{trainImages, idx(nil, 0, 28, 28), "one or more images"},
		{trainImages, idx([]byte{1, 2, 3}, 3), "images of 28×28"},
		{trainLabels, idx([]byte{1, 2}, 2), "a label for each of the 3 images"},
		{trainLabels, idx([]byte{1, 2, 10}, 3), "label 2 is 10"},
	}
}

func TestDamagedIDX(t *testing.T) {
	for _, d := range damagedIDX(t) {
		dir := tinyMNIST().with(tree{d.name: d.content}).under("mnist/").write(t)
		_, err := MNIST(t.Context(), Dir(dir))
		require.ErrorContains(t, err, d.want)
		assert.ErrorContains(t, err, filepath.Join(dir, "mnist", d.name))
	}
}

func FuzzIDX(f *testing.F) {
	for _, d := range damagedIDX(f) {
		f.Add(d.content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		a, err := parseIDX(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			return
		}
		size := 1
		for _, dim := range a.dims {
			size *= dim
		}
		require.Len(t, a.data, size)
	})
}

func TestSampleFitsAMegabyte(t *testing.T) {
	total := 0
	for _, f := range mnist.files {
		content, err := sampleFiles.ReadFile("sample/" + f.name)
		require.NoError(t, err)
		total += len(content)
	}
	assert.LessOrEqual(t, total, 1_000_000)
}
