package datasets

import (
	"context"
	"fmt"
	"image"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// A file with one of imageEndings must decode. Any other counts as an image only if it begins like one.
	imageEndings = strings.Fields(".png .jpg .jpeg .jpe .jfif .gif .bmp .tif .tiff .webp .pbm .pgm .ppm")
	// foreignEndings are those of photographs that cannot be decoded, and must not go missing unnoticed.
	foreignEndings = strings.Fields(".heic .heif .avif .jxl .jp2 .dcm")
	systemFiles    = []string{"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "icon\r"}
)

// isClutter reports whether a file or folder is hidden, or one that an operating system leaves about.
func isClutter(name string) bool {
	return slices.Contains(systemFiles, strings.ToLower(name)) || (strings.HasPrefix(name, ".") && name != ".")
}

// folder is a folder's images, and its subfolders that have any, in the order of their names.
type folder struct {
	name, path string
	images     []string // paths
	subs       []*folder
	arrays     []string // the paths of its .npy files
}

// all returns the images in f and below it.
func (f *folder) all() []string {
	images := slices.Clone(f.images)
	for _, sub := range f.subs {
		images = append(images, sub.all()...)
	}
	return images
}

// walk lists the folder at path, following links. above holds it and the folders that it lies in.
func (c *collection) walk(ctx context.Context, path string, above []fs.FileInfo) (*folder, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	f := &folder{name: filepath.Base(path), path: path}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if isClutter(entry.Name()) {
			continue
		}
		path := filepath.Join(path, entry.Name())
		if entry.Type().IsRegular() {
			err = c.addFile(f, path)
		} else {
			err = c.addOther(ctx, f, path, above)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (c *collection) addFile(f *folder, path string) error {
	switch ending := strings.ToLower(filepath.Ext(path)); {
	case slices.Contains(foreignEndings, ending):
		return fmt.Errorf("%s: %s images cannot be decoded: convert them to PNG or JPEG", path, ending)
	case slices.Contains(imageEndings, ending), beginsAsImage(path):
		f.images = append(f.images, path)
	default:
		if c.skip(path, "not an image"); ending == ".npy" {
			f.arrays = append(f.arrays, path)
		}
	}
	return nil
}

// addOther adds a folder, or what a link leads to.
func (c *collection) addOther(ctx context.Context, f *folder, path string, above []fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("a link or folder cannot be followed: %w", err)
	case info.Mode().IsRegular():
		return c.addFile(f, path)
	case !info.IsDir():
		c.skip(path, "not a file")
	case slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
		c.skip(path, "a link to a folder that it lies in")
	default:
		sub, err := c.walk(ctx, path, append(above, info))
		if err != nil {
			return err
		}
		if sub.images == nil && sub.subs == nil {
			c.skip(path, "a folder without images")
		} else {
			f.subs = append(f.subs, sub)
		}
	}
	return nil
}

func beginsAsImage(path string) bool {
	return readFile(path, func(r io.Reader, _ int64) error {
		_, _, err := image.DecodeConfig(r)
		return err
	}) == nil
}
