package datasets

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/prep"
)

func npyFile(descr string, fortran bool, shape string, data []byte) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", descr, map[bool]string{false: "False", true: "True"}[fortran], shape)
	return slices.Concat([]byte(npyMagic+"\x01\x00"), binary.LittleEndian.AppendUint16(nil, uint16(len(header))), []byte(header), data)
}

// npy saves values, in the file's order, as a type of 1, 2, 4 or 8 bytes that is not float16.
func npy(descr string, fortran bool, values []float64, dims ...int) []byte {
	var data []byte
	for _, v := range values {
		bits := uint64(int64(v))
		switch descr[1:] {
		case "f4":
			bits = uint64(math.Float32bits(float32(v)))
		case "f8":
			bits = math.Float64bits(v)
		}
		raw := binary.LittleEndian.AppendUint64(nil, bits)[:descr[2]-'0']
		if descr[0] == '>' {
			slices.Reverse(raw)
		}
		data = append(data, raw...)
	}
	return npyFile(descr, fortran, tuple(dims), data)
}

// arranged returns pixels, of the shape dims, times scale and with their axes in another order.
func arranged(pixels []uint8, scale float64, dims []int, axes ...int) (values []float64, shape []int) {
	from, to := &ndarray{dims: dims}, &ndarray{}
	for _, axis := range axes {
		to.dims = append(to.dims, dims[axis])
	}
	for n := range pixels {
		at := 0
		for i, index := range to.index(n) {
			at += index * from.strides()[axes[i]]
		}
		values = append(values, float64(pixels[at])*scale)
	}
	return values, to.dims
}

func readBytes(t testing.TB, content []byte, o ReadOptions) (*Data, error) {
	return Read(t.Context(), filepath.Join(tree{"a.npz": content}.write(t), "a.npz"), o)
}

func TestArrayTypesAndAxes(t *testing.T) {
	for _, channels := range []int{1, 3} {
		dims := []int{5, 6, 7, channels}
		pixels := noise(1, 5*6*7*channels)
		for descr, scale := range map[string]float64{"|u1": 1, "<i2": 1, ">i4": 1, "<i8": 1, ">u2": 257, "<f4": 1.0 / 255, ">f4": 1, ">f8": 1.0 / 255} {
			for _, axes := range [][]int{{0, 1, 2, 3}, {0, 3, 1, 2}} {
				values, shape := arranged(pixels, scale, dims, axes...)
				slices.Reverse(axes)
				transposed, _ := arranged(pixels, scale, dims, axes...)
				for _, content := range [][]byte{npy(descr, false, values, shape...), npy(descr, true, transposed, shape...)} {
					data, err := readBytes(t, content, ReadOptions{})
					require.NoError(t, err)
					require.Equal(t, pixels, data.Train.pixels, "%s %v", descr, shape)
					require.Equal(t, prep.Spec{Shape: prep.Shape{Height: 6, Width: 7, Channels: channels}}, data.Train.Prep())
				}
			}
		}
	}
	for name, content := range map[string][]byte{
		"bool":      npy("|b1", false, []float64{0, 1, 1, 0}, 1, 2, 2),
		"binarised": npy("|u1", false, []float64{0, 1, 1, 0}, 1, 2, 2),
		"flattened": npy("<f4", false, []float64{-0.05, 1.1, 1, 0}, 1, 4),
		"float16":   npyFile("<f2", false, "(1L, 2L, 2L)", []byte{1, 0, 0, 0x3c, 0, 0x3c, 0, 0}),
	} {
		data, err := readBytes(t, content, ReadOptions{})
		require.NoError(t, err, name)
		assert.Equal(t, []uint8{0, 255, 255, 0}, data.Train.pixels, name)
	}
}

// tones is images of 2×2 pixels, each of one value.
func tones(values ...float64) []byte {
	var all []float64
	for _, v := range values {
		all = append(all, v, v, v, v)
	}
	return npy("|u1", false, all, len(values), 2, 2)
}

func labelled(values ...float64) []byte { return npy("<i8", false, values, len(values)) }

func npz(t testing.TB, arrays tree) []byte {
	return arrays.renamed(func(name string) string { return name + ".npy" }).zipped(t)
}

func TestArrayNamesAndLabels(t *testing.T) {
	x, y, names := tones(5, 6), labelled(1, 0), npyFile("<U1", false, "(2,)", []byte("b\x00\x00\x00a\x00\x00\x00"))
	for i, c := range []struct {
		want   string
		arrays tree
	}{
		{" 51 60 | 81 | 70", tree{"x_train": x, "y_train": y, "X_test": tones(7), "Y_test": labelled(0), "val_images": tones(8), "valLabels": labelled(1)}},
		{" 51 60 | |", tree{"images": x, "labels": y, "notes": npyFile("|O", false, "()", []byte("pickle"))}},
		{" 51 60 | |", tree{"arr_0": x, "arr_1": y}},
		{" 51 60 | | 70", tree{"arr_0": x, "arr_1": y, "arr_2": tones(7), "arr_3": labelled(0)}},
		{" 51 60 | | 70", tree{"arr_0": x, "arr_1": tones(7), "arr_2": y, "arr_3": labelled(0)}},
		{" 51 60 | |", tree{"x_test": x, "y_test": npy("<f4", false, []float64{1, 0}, 2, 1)}},
		{" 52 60 | |", tree{"x": x, "y": npy("<f4", true, []float64{0, 1, 0, 0, 1, 0}, 2, 3)}},
		{" 5-1 626 | |", tree{"x": x, "y": labelled(-1, 26)}},
		{" 5b 6a | |", tree{"x": x, "y": names}},
		{" 5a 6b | |", tree{"x": x, "y": y, "class_names": names}},
		{" 5 6 | |", tree{"faces": x}},
	} {
		data, err := readBytes(t, npz(t, c.arrays), ReadOptions{})
		require.NoError(t, err, i)
		assert.Equal(t, c.want, parts(data), i)
		dir := c.arrays.renamed(func(name string) string { return name + ".npy" }).write(t)
		assert.Equal(t, c.want, parts(mustRead(t, dir, ReadOptions{})), i)
	}
	for want, classes := range map[string][]string{" 5shoe 6shirt | |": {"shirt", "shoe"}, " 51 60 | |": {"2", "1", "0"}} {
		data, err := readBytes(t, npz(t, tree{"x": x, "y": y}), ForModel(dot, classes))
		require.NoError(t, err)
		assert.Equal(t, want, parts(data))
	}
}

func TestArraysOfDigitsKeepTheirPixels(t *testing.T) {
	set := sample(t).Train
	pixels := slices.Concat(set.pixels, set.pixels[:28*28*500]) // more than a block
	data, err := readBytes(t, npyFile("|u1", false, "(5700, 28, 28)", pixels), ReadOptions{})
	require.NoError(t, err)
	assert.Equal(t, set.Prep(), data.Train.Prep())
	assert.True(t, bytes.Equal(pixels, data.Train.pixels))
}

func TestArrayMemoryFollowsThePreparedSet(t *testing.T) {
	const n, side = 400, 256
	path := filepath.Join(tree{"a.npy": npyFile("|u1", false, tuple([]int{n, side, side}), slices.Repeat([]byte{9}, n*side*side))}.write(t), "a.npy")
	c := &collection{}
	require.NoError(t, c.listFile(t.Context(), path))
	defer c.files[0].Close()
	assert.Less(t, allocated(func() {
		require.NoError(t, c.parts[forTraining].visit(t.Context(), upTo(n), func(int, image.Image) error { return nil }))
	}), uint64(2*imageBlock))
}

func damagedArrays(t testing.TB) map[string][]byte {
	x, pickled := tones(5, 6), npyFile("|O", false, "(2,)", []byte("pickle"))
	withLabels := func(y []byte) []byte { return npz(t, tree{"x": x, "y": y}) }
	zeros := func(dims ...int) []byte {
		count := 1
		for _, dim := range dims {
			count *= dim
		}
		return npy("|u1", false, make([]float64, count), dims...)
	}
	archive := npz(t, tree{"x": x})
	return map[string][]byte{
		"the file is empty":                  nil,
		"looks like a web page":              errorPage,
		"cut short: its header claims 8":     x[:len(x)-1],
		"cut short: its header claims 78400": npz(t, tree{"x": npyFile("|u1", false, "(1000000, 28, 28)", nil)}),
		"cut short or damaged":               archive[:len(archive)-9],
		"checksum error":                     flipped(archive, bytes.Index(archive, []byte("PK\x01\x02"))+16),
		"more than the limit of 1099":        npyFile("<f8", false, "(4294967296, 4294967296, 1)", nil),
		"header claims 4294967295 bytes":     []byte(npyMagic + "\x02\x00\xff\xff\xff\xff"),
		"of version 9":                       []byte(npyMagic + "\x09\x00\x00\x00\x00\x00"),
		"header is damaged":                  flipped(x, 13),
		"more data than its header":          slices.Concat(x, x),
		"without NumPy arrays":               tree{"a.png": nil}.zipped(t),
		"a.npz: the array holds pickled":     pickled,
		"y.npy: the labels cannot be used":   withLabels(pickled),
		"arr_0: the array holds pickled":     npz(t, tree{"arr_0": pickled, "arr_1": labelled(0, 1)}),
		"'<c8'":                              npyFile("<c8", false, "(1, 2, 2)", make([]byte, 32)),
		"index (0, 1, 0) is NaN":             npy("<f4", false, []float64{0, 0, math.NaN(), 0}, 1, 2, 2),
		"index (0, 0, 1) is -Inf":            npy(">f8", true, []float64{0, 0, math.Inf(-1), 0}, 1, 2, 2),
		"run from -1 to 1":                   npy("<f4", false, []float64{-1, 0.5, 1, 0}, 1, 2, 2),
		"run from 0 to 3.5":                  npy("<f4", false, []float64{0, 3.5, 1, 0}, 1, 2, 2),
		"(0, 2, 2) is empty":                 zeros(0, 2, 2),
		"(2, 3, 8, 3) is ambiguous":          zeros(2, 3, 8, 3),
		"(8, 8, 3) is ambiguous":             zeros(8, 8, 3),
		"(2, 3072) is ambiguous":             zeros(2, 3072),
		"(2, 8, 8, 5), want":                 zeros(2, 8, 8, 5),
		"shape (3), want (2)":                withLabels(labelled(0, 1, 2)),
		"index 1 is 0.5":                     withLabels(npy("<f4", false, []float64{0, 0.5}, 2)),
		"index (1, 1) is 1, want a single":   withLabels(npy("|u1", false, []float64{0, 1, 1, 1}, 2, 2)),
		"row 0 is all 0":                     withLabels(npy("|u1", false, []float64{0, 0, 1, 0}, 2, 2)),
		"cannot tell the training images":    npz(t, tree{"left": x, "right": x}),
		"named for the same use":             npz(t, tree{"x": x, "images": x}),
	}
}

func TestArrayErrors(t *testing.T) {
	for want, content := range damagedArrays(t) {
		assert.Less(t, allocated(func() {
			_, err := readBytes(t, content, ReadOptions{})
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, "a.npz")
		}), uint64(1<<20), want)
	}
}

func TestFromFloats(t *testing.T) {
	assert.Equal(t, []uint8{0, 51, 255}, must(t)(FromFloats(dot, []float32{0, 0.2, 1}, nil, nil)).pixels)
	for _, bad := range []float64{math.NaN(), math.Inf(1), -0.1, 255} {
		_, err := FromFloats(dot, []float32{0, float32(bad)}, nil, nil)
		require.ErrorContains(t, err, "values[1] is")
	}
}

const numpyScript = `
import numpy as np, sys, os
os.chdir(sys.argv[1])
x = np.fromfile("pixels", np.uint8).reshape(5, 6, 7, 3)
y = np.array([2, 0, 1, 0, 2])
np.savez("keras.npz", x_train=x, y_train=y[:, None], x_test=x[:2], y_test=y[:2, None])
np.savez_compressed("positional.npz", x / 255, np.eye(3, dtype=bool)[y])
np.savez("fortran.npz", images=np.asfortranarray(x.astype(">f4")), labels=np.asfortranarray(np.eye(3)[y]))
np.savez("torch.npz", data=(x / 255).astype(np.float16).transpose(0, 3, 1, 2), targets=y.astype(">i2"))
np.savez("text.npz", x=x.astype(np.uint16) * 257, y=y.astype(str))
np.savez("alpha.npz", x=np.concatenate([x, np.full((5, 6, 7, 1), 255)], 3), y=y.astype("S"))
os.mkdir("folder.npz")
for name, array, version in ("x", x, (2, 0)), ("y", y, (3, 0)):
    with open(f"folder.npz/{name}.npy", "wb") as f:
        np.lib.format.write_array(f, array, version)
np.save("pickled.npy", np.array([x[0], x[0, :2]], dtype=object))
np.save("records.npy", np.zeros(3, dtype=[("a", "f4"), ("b", "i4")]))
`

func TestArraysThatNumPySaved(t *testing.T) {
	python := os.Getenv("APCN_TORCH")
	if python == "" {
		t.Skip("APCN_TORCH does not name a Python that has NumPy")
	}
	pixels := noise(1, 5*6*7*3)
	dir := tree{"pixels": pixels}.write(t)
	out, err := exec.CommandContext(t.Context(), python, "-c", numpyScript, dir).CombinedOutput()
	require.NoError(t, err, "%s", out)
	want := must(t)(New(prep.Spec{Shape: prep.Shape{Height: 6, Width: 7, Channels: 3}}, pixels, []int{2, 0, 1, 0, 2}, nil))
	for name := range strings.FieldsSeq("keras positional fortran torch text alpha folder") {
		assert.Equal(t, want.Fingerprint(), mustRead(t, filepath.Join(dir, name+".npz"), ReadOptions{}).Train.Fingerprint(), name)
	}
	for name, cause := range map[string]string{"pickled.npy": "pickled Python objects", "records.npy": "type is not one of"} {
		_, err := Read(t.Context(), filepath.Join(dir, name), ReadOptions{})
		require.ErrorContains(t, err, cause)
	}
}

func fuzzListed(t *testing.T, arrays []*ndarray) {
	c := &collection{ReadOptions: ForModel(dot, nil)}
	if c.listArrays(t.Context(), "fuzz", arrays) != nil {
		return
	}
	if data, err := c.load(t.Context(), "fuzz"); err == nil {
		require.Equal(t, c.parts[forTraining].count, data.Train.Len())
	}
}

// FuzzNumPy changes whole files.
func FuzzNumPy(f *testing.F) {
	f.Add(tones(5, 6))
	f.Add(npy(">f4", true, make([]float64, 24), 2, 3, 2, 2))
	f.Add(npz(f, tree{"x_train": tones(5, 6), "y_train": labelled(1, 0), "x_test": tones(7)}))
	for _, content := range damagedArrays(f) {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if arrays, err := arraysIn("fuzz", bytes.NewReader(content), int64(len(content))); err == nil {
			fuzzListed(t, arrays)
		}
	})
}

// FuzzNumPyMembers changes the arrays in an archive, which its checksums would otherwise shield.
func FuzzNumPyMembers(f *testing.F) {
	names := npyFile("|S2", false, "(2,)", []byte("a\x00bc"))
	f.Add("x", tones(5, 6), "y", labelled(1, 0), "classes", names)
	f.Add("arr_0", tones(5, 6), "arr_1", npy("<f4", true, []float64{0, 1, 1, 0}, 2, 2), "x_test", tones(7))
	f.Add("images", npy("<f8", false, make([]float64, 8), 2, 4), "labels", names, "val", tones(7))
	f.Fuzz(func(t *testing.T, a string, first []byte, b string, second []byte, c string, third []byte) {
		var arrays []*ndarray
		for i, content := range [][]byte{first, second, third} {
			if found, err := arraysIn([]string{a, b, c}[i]+".npy", bytes.NewReader(content), int64(len(content))); err == nil {
				arrays = append(arrays, found...)
			}
		}
		fuzzListed(t, arrays)
	})
}
