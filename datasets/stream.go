package datasets

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
)

const (
	// maxInflation is the most that gzip can shrink data by.
	maxInflation = 1032
	// maxWhole is the largest file that is read into memory in one piece.
	maxWhole = 1 << 30
)

var errCutShort = errors.New("the file is cut short")

// readFile passes the file at path and its size to parse, and adds the path to any error.
func readFile(path string, parse func(r io.Reader, size int64) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return inFile(path, parse(f, info.Size()))
}

// readWhole is readFile for a parser that needs all of the content at once.
func readWhole(path string, parse func(content []byte) error) error {
	return readFile(path, func(r io.Reader, size int64) error {
		var content bytes.Buffer
		if size <= maxWhole {
			content.Grow(int(size) + bytes.MinRead)
			// A pipe has more to give than its size says.
			var err error
			if size, err = content.ReadFrom(io.LimitReader(r, maxWhole+1)); err != nil {
				return err
			}
		}
		if size > maxWhole {
			return fmt.Errorf("the file is larger than the limit of %d bytes", maxWhole)
		}
		return parse(content.Bytes())
	})
}

// inFile names the file in which err arose, and says what an early end means.
func inFile(path string, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// gunzipped unpacks r if it is gzip data, whatever the file is called. Given r's size, it also
// returns the most bytes that can come out.
func gunzipped(r io.Reader, size int64) (*bufio.Reader, int64, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return buffered, size, nil
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, 0, err
	}
	return bufio.NewReader(unpacked), size * maxInflation, nil
}

// openZip reads the directory of a file that begins as a zip archive does.
func openZip(file io.ReaderAt, size int64) (*zip.Reader, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("%w or damaged: %s", errCutShort, err.Error())
	}
	return archive, nil
}

// notA returns the error for a file that begins with head and is not what was wanted.
func notA(want string, head []byte) error {
	switch {
	case len(head) == 0:
		return fmt.Errorf("not %s: the file is empty", want)
	case bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")):
		return fmt.Errorf("not %s: it looks like a web page", want)
	}
	return fmt.Errorf("not %s: it begins with %q", want, head[:min(len(head), 24)])
}
