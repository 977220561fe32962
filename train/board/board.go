package board

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// filePrefix is followed by a serial number. TensorBoard reads a folder's files in the order of their names.
const filePrefix = "events.out.tfevents."

// Log is an event file. Its methods may be called from many goroutines.
type Log struct {
	mu   sync.Mutex
	file *os.File
	err  error // of the first write that failed, after which a reader would find no more records
}

// Open adds an event file to dir, which it makes if need be. The log continues the folder's earlier ones from
// the given step: TensorBoard drops their points at that step and after it. With 0, it starts over.
func Open(dir string, from int) (*Log, error) {
	if from < 0 {
		return nil, fmt.Errorf("board: the step is %d, want at least 0", from)
	}
	file, err := create(dir)
	if err != nil {
		return nil, fmt.Errorf("board: %w", err)
	}
	l := &Log{file: file}
	if cmp.Or(l.write(0, version()), l.write(from, restart())) != nil {
		return nil, l.Close()
	}
	return l, nil
}

func create(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	// Other programs put the time here, so that is the least number.
	serial := time.Now().Unix()
	for _, e := range entries {
		if n, err := strconv.ParseInt(strings.TrimPrefix(e.Name(), filePrefix), 10, 64); err == nil {
			serial = max(serial, n+1)
		}
	}
	return os.OpenFile(filepath.Join(dir, fmt.Sprintf("%s%010d", filePrefix, serial)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// Scalar logs a number, as a float32. TensorBoard groups tags by what precedes a slash.
func (l *Log) Scalar(tag string, step int, value float64) error {
	if err := check(tag, step); err != nil {
		return err
	}
	return l.write(step, scalar(tag, float32(value)))
}

// Picture logs an image, as a PNG.
func (l *Log) Picture(tag string, step int, img image.Image) error {
	if err := check(tag, step); err != nil {
		return err
	}
	if v := reflect.ValueOf(img); img == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Errorf("board: the picture %q is nil", tag)
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, img); err != nil {
		return fmt.Errorf("board: the picture %q: %w", tag, err)
	}
	return l.write(step, picture(tag, img.Bounds().Size(), encoded.Bytes()))
}

func check(tag string, step int) error {
	if tag == "" || !utf8.ValidString(tag) || step < 0 {
		return fmt.Errorf("board: the tag is %q and the step %d, want some UTF-8 text and at least 0", tag, step)
	}
	return nil
}

func (l *Log) write(step int, what message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		if _, err := l.file.Write(record(event(time.Now(), step, what))); err != nil {
			l.err = fmt.Errorf("board: %w", err)
		}
	}
	return l.err
}

// Close closes the file. It also reports any write that failed.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.err, l.file.Close())
}
