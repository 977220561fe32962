package tensorfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/natefinch/atomic"
	"github.com/nlpodyssey/safetensors"
)

// tempMark stands between a file's name and the random end of its temporary name.
const tempMark = ".partial-"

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

// Save is [Write] to a file. Whatever happens, path holds either its old
// contents or all of the new ones. A new file gets the permissions of
// [os.Create], and an old one keeps its own.
func Save(path string, tensors []Tensor, meta map[string]string) error {
	// atomic.WriteFile would make the file private, need a copy of it in
	// memory and hide the cause of a failure from errors.Is.
	temp := path + tempMark + rand.Text()
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	if old, err := os.Stat(path); err == nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	err = errors.Join(Write(f, tensors, meta), f.Sync(), f.Close())
	if err == nil {
		err = atomic.ReplaceFile(temp, path)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, errors.Join(err, os.Remove(temp)))
	}
	return nil
}

// Clean removes the temporary files of calls to [Save] on path that were
// killed. No such call may be under way.
func Clean(path string) error {
	dir := filepath.Dir(path)
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), filepath.Base(path)+tempMark) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, e.Name())))
		}
	}
	return err
}
