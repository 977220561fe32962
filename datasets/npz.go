package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxArrays is the most arrays in an archive or a folder.
const maxArrays = 256

// What people call arrays, once the role and all separators are removed.
var (
	imageWords = []string{"x", "images", "image", "imgs", "img", "data", "inputs", "features", ""}
	labelWords = []string{"y", "labels", "label", "lbls", "targets", "target"}
	nameWords  = []string{"classes", "classnames", "labelnames", "targetnames"}
)

// listFile finds the parts of an .npz or .npy file, whatever its name ends in.
func (c *collection) listFile(ctx context.Context, path string) error {
	return c.listArrayFiles(ctx, path, []string{path})
}

func (c *collection) listArrayFiles(ctx context.Context, root string, paths []string) error {
	if len(paths) > maxArrays {
		return fmt.Errorf("%s has %d .npy files, more than the limit of %d: stack the images in one array", root, len(paths), maxArrays)
	}
	var arrays []*ndarray
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		c.files = append(c.files, f)
		info, err := f.Stat()
		if err != nil {
			return err
		}
		found, err := arraysIn(path, f, info.Size())
		if err != nil {
			return err
		}
		arrays = append(arrays, found...)
	}
	return c.listArrays(ctx, root, arrays)
}

// arraysIn reads the headers in an .npz or .npy file. An archive is read in place, and nothing is extracted.
func arraysIn(name string, file io.ReaderAt, size int64) (arrays []*ndarray, err error) {
	add := func(base, path string, size int64, open func() (io.ReadCloser, error)) error {
		a := &ndarray{name: strings.TrimSuffix(base, filepath.Ext(base)), path: path, open: open}
		arrays = append(arrays, a)
		return inFile(path, a.readHeader(size))
	}
	var magic [2]byte
	if _, _ = file.ReadAt(magic[:], 0); string(magic[:]) != "PK" { // readHeader meets any error again
		err = add(filepath.Base(name), name, size, func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, size)), nil })
		return arrays, err
	}
	archive, err := openZip(file, size)
	if err != nil {
		return nil, inFile(name, err)
	}
	for _, f := range archive.File {
		if path.Ext(f.Name) != ".npy" || isClutter(path.Base(f.Name)) {
			continue
		}
		if len(arrays) == maxArrays {
			return nil, fmt.Errorf("%s has more than the limit of %d arrays: stack the images in one", name, maxArrays)
		}
		most := min(f.UncompressedSize64, maxInflation*min(f.CompressedSize64, uint64(size)))
		if err := add(path.Base(f.Name), name+": "+f.Name, int64(most), f.Open); err != nil {
			return nil, err
		}
	}
	if arrays == nil {
		return nil, fmt.Errorf("%s is a zip archive without NumPy arrays: if it holds images, unzip it and read the folder", name)
	}
	return arrays, nil
}

// pairing says what each array is.
type pairing struct {
	images, labels [roles]*ndarray
	names          *ndarray // of the classes
}

// listArrays makes parts of arrays.
func (c *collection) listArrays(ctx context.Context, root string, arrays []*ndarray) error {
	p, err := pair(arrays)
	if err != nil {
		return inFile(root, err)
	}
	for _, a := range arrays {
		if a != p.names && !slices.Contains(p.images[:], a) && !slices.Contains(p.labels[:], a) {
			c.skip(a.path, "not named as images or labels are, such as x_train and y_train")
		}
	}
	var names []string
	switch {
	case c.Unlabelled:
		p.labels = [roles]*ndarray{}
	case p.names != nil:
		if names, err = p.names.classNames(ctx); err != nil {
			return labelError(ctx, p.names, err)
		}
	case len(c.Classes) > 0 && !slices.ContainsFunc(c.Classes, isNumber):
		names = c.Classes
	}
	for r, images := range p.images {
		if images == nil {
			continue
		}
		if c.parts[r], err = images.images(ctx); err != nil {
			return err
		}
		if labels := p.labels[r]; labels != nil {
			if c.parts[r].classes, err = labels.classes(ctx, images.dims[0], names); err != nil {
				return labelError(ctx, labels, err)
			}
		}
	}
	if len(c.Classes) == 0 && len(distinct(names)) == len(names) {
		c.Classes = names // which keeps the labels' numbers
	}
	return nil
}

func isNumber(name string) bool {
	_, err := strconv.Atoi(name)
	return err == nil
}

func labelError(ctx context.Context, a *ndarray, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return inFile(a.path, fmt.Errorf("%w: %w", ErrLabels, err))
}

// pair tells images from labels and training from testing, by the arrays' names or else by their shapes.
func pair(arrays []*ndarray) (p pairing, err error) {
	if len(arrays) == 1 {
		p.images[forTraining] = arrays[0]
		return p, nil
	}
	arrays = slices.SortedFunc(slices.Values(arrays), func(a, b *ndarray) int { return strings.Compare(a.name, b.name) })
	var unnamed []*ndarray
	for _, a := range arrays {
		var place **ndarray
		switch r, word := splitName(a.name); {
		case slices.Contains(imageWords, word):
			place = &p.images[r]
		case slices.Contains(labelWords, word):
			place = &p.labels[r]
		case slices.Contains(nameWords, word) && (a.isText() || a.kind == 'O'):
			place = &p.names
		default:
			unnamed = append(unnamed, a)
			continue
		}
		if *place != nil {
			return p, fmt.Errorf("the arrays %s and %s are named for the same use: keep one", (*place).name, a.name)
		}
		*place = a
	}
	if p.images == [roles]*ndarray{} {
		p.byShape(unnamed)
	}
	if only := slices.DeleteFunc(slices.Clone(p.images[:]), func(a *ndarray) bool { return a == nil }); len(only) == 1 {
		if r := slices.Index(p.images[:], only[0]); r != int(forTraining) { // a test set alone, to evaluate on
			p.images, p.labels = [roles]*ndarray{only[0]}, [roles]*ndarray{p.labels[r]}
		}
	}
	if p.images[forTraining] != nil {
		return p, nil
	}
	var found []string
	for _, a := range arrays {
		if a.kind == 'O' {
			return p, inFile(a.name, a.unusable)
		}
		found = append(found, a.name+" "+tuple(a.dims))
	}
	return p, errors.New("cannot tell the training images among the arrays " + some(found) +
		": name them images and labels, or x_train, y_train, x_test and y_test")
}

// byShape takes one array of images under any name, or two that np.savez numbered, with their labels in the same order.
func (p *pairing) byShape(arrays []*ndarray) {
	var images, labels []*ndarray
	numbered := true
	for _, a := range arrays {
		numbered = numbered && strings.HasPrefix(a.name, "arr_")
		// Flattened images are told from one-hot labels by being wider than those commonly are.
		if len(a.dims) > 2 || len(a.dims) == 2 && squareSide(a.dims[1]) > 10 {
			images = append(images, a)
		} else {
			labels = append(labels, a)
		}
	}
	named := p.labels != [roles]*ndarray{}
	if len(images) > 2 || len(images) == 2 && !numbered || !named && labels != nil && len(labels) != len(images) {
		return
	}
	for i, r := range []role{forTraining, forTesting}[:len(images)] {
		if p.images[r] = images[i]; !named && labels != nil {
			p.labels[r] = labels[i]
		}
	}
}

// splitName takes a name such as x_test, trainX or val-labels apart. One without a role is for training.
func splitName(name string) (r role, word string) {
	word = strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(name))
	for r, names := range roleWords {
		for _, name := range names {
			if before, after, ok := strings.Cut(word, name); ok {
				return role(r), before + after
			}
		}
	}
	return forTraining, word
}
