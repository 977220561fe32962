package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/nlpodyssey/safetensors"
)

// File is a safetensors file whose layout and checksum have been verified.
type File struct {
	// Meta is the metadata that was given to [Write].
	Meta map[string]string

	views map[string]view
}

// Open reads and parses the file at path.
func Open(path string) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Parse parses a whole file. The result refers to data, and nothing is
// allocated on the word of the header.
func Parse(data []byte) (*File, error) {
	n, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, fmt.Errorf("cut short, damaged or not a safetensors file (%d bytes): %w", len(data), err)
	}
	body := data[8+n:]
	f := &File{Meta: header.Metadata(), views: map[string]view{}}
	for name, t := range header.Tensors() {
		f.views[name] = view{t.DType, t.Shape, body[t.DataOffsets[0]:t.DataOffsets[1]]}
	}
	if want, ok := f.Meta[checksumKey]; ok {
		delete(f.Meta, checksumKey)
		if got := checksum(f.views, f.Meta); got != want {
			return nil, fmt.Errorf("damaged or edited: the contents have checksum %q, but the metadata entry %s says %q", got, checksumKey, want)
		}
	}
	return f, nil
}

// ReadInto copies the file's values into the Data of tensors. The file must
// hold exactly those names, with those shapes and finite float32 values.
// Otherwise no tensor is changed.
func (f *File) ReadInto(tensors []Tensor) error {
	var missing []string
	unexpected := maps.Clone(f.views)
	for _, t := range tensors {
		v, ok := f.views[t.Name]
		if !ok {
			missing = append(missing, t.Name)
			continue
		}
		delete(unexpected, t.Name)
		if err := v.fits(t); err != nil {
			return err
		}
	}
	err := errors.Join(
		nameError("missing from the file", missing),
		nameError("unexpected in the file", slices.Sorted(maps.Keys(unexpected))),
	)
	if err != nil {
		return err
	}
	for _, t := range tensors {
		data := f.views[t.Name].data
		for i := range t.Data {
			t.Data[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
		}
	}
	return nil
}

// fits says why v cannot be copied into t, if it cannot.
func (v view) fits(t Tensor) error {
	shape, err := t.dims()
	switch {
	case err != nil:
		return err
	case v.dtype != safetensors.F32:
		return fmt.Errorf("tensor %q has type %v in the file, want F32", t.Name, v.dtype)
	case !slices.Equal(v.shape, shape):
		return fmt.Errorf("tensor %q has shape %v in the file, want %v", t.Name, v.shape, t.Shape)
	}
	return checkFinite(t.Name, v.data)
}

// nameError lists the first few of names, and is nil if there are none.
func nameError(problem string, names []string) error {
	const few = 5
	switch {
	case len(names) == 0:
		return nil
	case len(names) > few:
		return fmt.Errorf("tensors %s: %q and %d more", problem, names[:few], len(names)-few)
	}
	return fmt.Errorf("tensors %s: %q", problem, names)
}

// Tensors returns copies of all the file's tensors, sorted by name. They must hold finite float32 values.
func (f *File) Tensors() ([]Tensor, error) {
	var tensors []Tensor
	for _, name := range slices.Sorted(maps.Keys(f.views)) {
		t := Tensor{Name: name, Data: make([]float32, len(f.views[name].data)/int(f.views[name].dtype.Size()))}
		for _, n := range f.views[name].shape {
			t.Shape = append(t.Shape, int(min(n, math.MaxInt32)))
		}
		tensors = append(tensors, t)
	}
	return tensors, f.ReadInto(tensors)
}
