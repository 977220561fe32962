// Package tensorfile keeps named float32 tensors in safetensors files. Model
// files and training checkpoints are both of this kind.
//
// It adds three guarantees to the format: every value is finite, a checksum in
// the metadata reveals damage, and a file on disk is replaced whole or not at
// all. Files from other programs carry no checksum, and are read without one.
package tensorfile

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/nlpodyssey/safetensors"
	"golang.org/x/sys/cpu"
)

// checksumKey is the metadata entry that holds the checksum of all else.
const checksumKey = "crc32c"

// Tensor is a named array in row-major order. An empty Shape is a scalar.
type Tensor struct {
	Name  string
	Shape []int
	Data  []float32
}

// Checksum identifies the names, shapes and values of tensors, in any order.
// It refuses the tensors that [Write] refuses.
func Checksum(tensors []Tensor) (string, error) {
	views, err := encode(tensors)
	if err != nil {
		return "", err
	}
	return checksum(views, nil), nil
}

// view is a tensor as a file holds it. Unlike safetensors.TensorView, it can
// be a scalar.
type view struct {
	dtype safetensors.DType
	shape []uint64
	data  []byte
}

func (v view) DType() safetensors.DType { return v.dtype }
func (v view) Shape() []uint64          { return v.shape }
func (v view) Data() []byte             { return v.data }
func (v view) DataLen() uint64          { return uint64(len(v.data)) }

// encode checks tensors and returns their views, which may share their memory.
func encode(tensors []Tensor) (map[string]view, error) {
	views := make(map[string]view, len(tensors))
	for _, t := range tensors {
		if t.Name == "" || t.Name == "__metadata__" || !utf8.ValidString(t.Name) {
			return nil, fmt.Errorf("%q cannot be the name of a tensor", t.Name)
		}
		if _, ok := views[t.Name]; ok {
			return nil, fmt.Errorf("two tensors are named %q", t.Name)
		}
		shape, err := t.dims()
		if err != nil {
			return nil, err
		}
		data := littleEndian(t.Data)
		if err := checkFinite(t.Name, data); err != nil {
			return nil, err
		}
		views[t.Name] = view{safetensors.F32, shape, data}
	}
	return views, nil
}

// dims returns t.Shape as a file holds it, having checked that t.Data fills it.
func (t Tensor) dims() ([]uint64, error) {
	dims := make([]uint64, len(t.Shape))
	size := 1.0 // a float, so that the product cannot wrap around
	for i, d := range t.Shape {
		if d < 0 {
			return nil, fmt.Errorf("tensor %q has a negative size in its shape %v", t.Name, t.Shape)
		}
		dims[i] = uint64(d)
		size *= float64(d)
	}
	if size != float64(len(t.Data)) {
		return nil, fmt.Errorf("tensor %q has shape %v but %d values", t.Name, t.Shape, len(t.Data))
	}
	return dims, nil
}

// littleEndian returns the bytes of x, without a copy on most machines.
func littleEndian(x []float32) []byte {
	if cpu.IsBigEndian {
		data, _ := binary.Append(nil, binary.LittleEndian, x) // cannot fail for []float32
		return data
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), 4*len(x))
}

// checkFinite reports the first NaN or infinity among little-endian float32s.
func checkFinite(name string, data []byte) error {
	const exponent = 0xff << 23
	for rest := data; len(rest) >= 4; rest = rest[4:] {
		if bits := binary.LittleEndian.Uint32(rest); bits&exponent == exponent {
			return fmt.Errorf("tensor %q holds %v at index %d", name, math.Float32frombits(bits), (len(data)-len(rest))/4)
		}
	}
	return nil
}

// checksum covers what a file means and not how it is laid out, so it stays
// valid when another program copies the tensors and the metadata.
func checksum(views map[string]view, meta map[string]string) string {
	h := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		h.Write(fmt.Appendf(nil, "%s\x00%s\x00", key, meta[key]))
	}
	for _, name := range slices.Sorted(maps.Keys(views)) {
		v := views[name]
		h.Write(fmt.Appendf(nil, "%s\x00%v%v\x00", name, v.dtype, v.shape))
		h.Write(v.data)
	}
	return fmt.Sprintf("%08x", h.Sum32())
}
