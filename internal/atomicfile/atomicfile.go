// Package atomicfile writes files that are whole or absent, whenever the process is killed.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/natefinch/atomic"
)

// tempMark follows the name of the file in that of its temporary twin.
const tempMark = ".partial-"

// Write replaces the file at path with what encode writes, and makes its folder if need be. Whatever happens,
// path holds either its old contents or all of the new ones. A new file gets the permissions of
// [os.Create], and an old one keeps its own.
func Write(path string, encode func(io.Writer) error) error {
	// atomic.WriteFile would make the file private, need a copy of it in
	// memory and hide the cause of a failure from errors.Is.
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	temp := path + tempMark + rand.Text()
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	if old, err := os.Stat(path); err == nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	err = errors.Join(encode(f), f.Sync(), f.Close())
	if err == nil {
		err = atomic.ReplaceFile(temp, path)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, errors.Join(err, os.Remove(temp)))
	}
	return nil
}

// WriteBytes is [Write] for contents that are in memory.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Clean removes the temporary files of calls to [Write] on path that were
// killed. No such call may be under way.
func Clean(path string) error {
	return remove(filepath.Dir(path), func(name string) bool { return strings.HasPrefix(name, filepath.Base(path)+tempMark) })
}

// CleanDir is [Clean] for every file of a folder.
func CleanDir(dir string) error { return remove(dir, temporary.MatchString) }

// temporary matches the names that [Write] gives, and hardly a user's.
var temporary = regexp.MustCompile(regexp.QuoteMeta(tempMark) + `[A-Z2-7]{26,}$`)

func remove(dir string, chosen func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if chosen(e.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, e.Name())))
		}
	}
	return err
}
