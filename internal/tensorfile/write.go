package tensorfile

import (
	"fmt"
	"io"
	"maps"
	"unicode/utf8"

	"github.com/nlpodyssey/safetensors"

	"github.com/x/apcn/internal/atomicfile"
)

// Write writes tensors and meta to w. The same input gives the same bytes,
// whatever the order of tensors. If a tensor holds a NaN or an infinity, Write
// names it and writes nothing.
func Write(w io.Writer, tensors []Tensor, meta map[string]string) error {
	views, err := encode(tensors)
	if err != nil {
		return err
	}
	for key, value := range meta {
		if key == checksumKey {
			return fmt.Errorf("the metadata key %q is reserved", key)
		}
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return fmt.Errorf("the metadata entry %q is not valid UTF-8", key)
		}
	}
	header := map[string]string{checksumKey: checksum(views, meta)}
	maps.Copy(header, meta)
	return safetensors.SerializeToWriter(views, header, w)
}

// Save is [Write] to a file, which is replaced whole or not at all.
func Save(path string, tensors []Tensor, meta map[string]string) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, tensors, meta) })
}
