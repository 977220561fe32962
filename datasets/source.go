package datasets

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// source is a published data set.
type source struct {
	name string
	// folders are the names under which people keep the set. Downloads go to the first.
	folders []string
	mirrors []string
	files   []file
	// read loads the set from the data folder. If files are absent, its error is a *missingError.
	read func(ctx context.Context, s *source, dir string) (*Data, error)
	// content is the checksum of the published images and labels.
	content uint32
}

// file is a download.
type file struct {
	name   string
	size   int64
	sha256 string
}

// missingError lists the files that a download would supply.
type missingError struct {
	files []file
	// note explains why something that looks like them will not do.
	note string
}

func (e *missingError) Error() string {
	names := make([]string, len(e.files))
	for i, f := range e.files {
		names[i] = f.name
	}
	text := "missing " + strings.Join(names, ", ")
	if e.note != "" {
		text += " (" + e.note + ")"
	}
	return text
}

func (e *missingError) Unwrap() error { return os.ErrNotExist }

func (s *source) load(ctx context.Context, opts []Option) (*Data, error) {
	data, err := s.obtain(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("datasets: %s: %w", s.name, err)
	}
	if data.Name = s.name; data.checksum() != s.content {
		data.Name += " (modified)"
	}
	return data, nil
}

// obtain reads the set, after downloading the files that are absent.
func (s *source) obtain(ctx context.Context, opts []Option) (*Data, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := newConfig(s.mirrors, opts)
	if err != nil {
		return nil, err
	}
	data, err := s.read(ctx, s, c.dir)
	missing, ok := errors.AsType[*missingError](err)
	if !ok {
		return data, err
	}
	home := c.dir
	if !s.owns(home) {
		home = filepath.Join(home, s.folders[0])
	}
	if c.offline {
		err = errors.New("APCN_OFFLINE forbids downloads")
	} else {
		err = c.download(ctx, home, missing.files)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: get each from %s and put it in %s: %w",
			missing, strings.Join(c.mirrors, " or "), home, err)
	}
	return s.read(ctx, s, c.dir)
}

// owns reports whether dir is named after the set, or is torchvision's raw in such a folder.
func (s *source) owns(dir string) bool {
	if filepath.Base(dir) == "raw" {
		dir = filepath.Dir(dir)
	}
	for _, name := range s.folders {
		if strings.EqualFold(filepath.Base(dir), name) {
			return true
		}
	}
	return false
}

// find returns the paths that exist among the names within the set's folders in dir, then
// within dir itself.
func (s *source) find(dir string, names ...string) (paths []string) {
	for _, folder := range append(slices.Clone(s.folders), ".") {
		for _, name := range names {
			path := filepath.Join(dir, folder, name)
			// A file that may not be read counts as present, so that the reader reports the cause.
			if _, err := os.Stat(path); err == nil || (errors.Is(err, os.ErrPermission) && folder == s.folders[0]) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// checksum tells the published content from other content, in whatever form it was stored.
func (d *Data) checksum() (sum uint32) {
	for _, set := range []*Set{d.Train, d.Test, d.Transfer} {
		if set == nil {
			continue
		}
		labels := make([]byte, set.Len())
		for i := range labels {
			labels[i] = byte(set.Label(i))
			sum = crc32.Update(sum, crc32.IEEETable, set.bytes(i))
		}
		sum = crc32.Update(sum, crc32.IEEETable, labels)
	}
	return sum
}
