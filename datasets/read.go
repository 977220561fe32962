package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/x/apcn/prep"
)

const (
	// maxImages is the most images in one part, and maxPrepared the most bytes that they may take once prepared.
	maxImages   = 1 << 26
	maxPrepared = min(1<<35, math.MaxInt)
	// progressEvery is the time between the lines of [ReadOptions.Progress].
	progressEvery = 10 * time.Second
)

// ErrLabels is in the chain of an error of [Read] that concerns only the classes, such as one that
// [ReadOptions.Classes] lacks. It is found before any image is decoded.
var ErrLabels = errors.New("the labels cannot be used")

// ReadOptions overrides what [Read] would choose. The zero value leaves everything to it.
type ReadOptions struct {
	// Shape is that of a prepared image. Each field that is 0 is chosen from the images.
	Shape prep.Shape
	// Kind, unless nil, is the preprocessing, as in new(prep.Ink).
	Kind *prep.Kind
	// Classes, unless nil, fixes the classes and their order. The data need not have all of them, but may have no other.
	Classes []string
	// Unlabelled ignores class folders and arrays of labels.
	Unlabelled bool
	// Progress, unless nil, gets a line every ten seconds of a long read.
	Progress io.Writer
}

// ForModel returns the options that read data as a saved model takes it, to evaluate or fine-tune that.
// With nil classes, they are the data's own.
func ForModel(input prep.Spec, classes []string) ReadOptions {
	return ReadOptions{Shape: input.Shape, Kind: &input.Kind, Classes: classes}
}

// Read loads your own images, on all cores and always in the same order. path is one of:
//
//   - a folder with a subfolder for each class, or of images without labels;
//   - a folder with such folders named train and test or val;
//   - a NumPy .npz or .npy file, or a folder of .npy files such as x_train.npy and y_train.npy.
//
// A sample of the training images decides the preprocessing, which [Set.Prep] returns.
// docs/data.md has the rules and the limits.
func Read(ctx context.Context, path string, o ReadOptions) (*Data, error) {
	data, err := read(ctx, path, o)
	if err != nil {
		return nil, fmt.Errorf("datasets: %w", err)
	}
	return data, nil
}

// role says what a part of the data is for.
type role int

const (
	forTraining role = iota
	forValidation
	forTesting
	roles
)

// roleWords holds what people call each role. A word comes before those that it begins with.
var roleWords = [roles][]string{{"training", "train"}, {"validation", "valid", "val", "dev"}, {"testing", "test"}}

// part is the images of one role, not yet decoded.
type part struct {
	path  string // for errors
	count int
	// classes names the class of each image, or is nil.
	classes []string
	// array says that the images are an array's, which a user has prepared already.
	array bool
	// visit decodes the images at the ascending indices, and calls use on all cores with each and
	// its place among the indices. The image is valid only during the call.
	visit func(ctx context.Context, indices []int, use func(at int, img image.Image) error) error
}

// collection is what a path holds.
type collection struct {
	ReadOptions
	parts   [roles]*part
	skipped []string
	files   []*os.File // to close
}

func (c *collection) skip(name, reason string) { c.skipped = append(c.skipped, name+": "+reason) }

func read(ctx context.Context, path string, o ReadOptions) (*Data, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	c := &collection{ReadOptions: o}
	defer func() {
		for _, f := range c.files {
			_ = f.Close()
		}
	}()
	list := c.listFile
	if isDir(path) {
		list = c.listFolder
	}
	if err := list(ctx, path); err != nil {
		return nil, err
	}
	return c.load(ctx, path)
}

func (o ReadOptions) validate() error {
	spec := o.fill(prep.Spec{Shape: prep.Shape{Height: 1, Width: 1, Channels: 1}})
	if err := spec.Validate(); err != nil {
		return fmt.Errorf("ReadOptions: %w", err)
	}
	if len(distinct(o.Classes)) < len(o.Classes) {
		return fmt.Errorf("ReadOptions.Classes has a name twice: %s", some(o.Classes))
	}
	return nil
}

// fill returns chosen with all that o overrides. A height or a width alone keeps the proportions.
func (o ReadOptions) fill(chosen prep.Spec) prep.Spec {
	s, from := o.Shape, chosen.Shape
	switch {
	case s.Height == 0 && s.Width == 0:
		s.Height, s.Width = from.Height, from.Width
	case s.Height == 0:
		s.Height = max(1, s.Width*from.Height/from.Width)
	case s.Width == 0:
		s.Width = max(1, s.Height*from.Width/from.Height)
	}
	s.Channels = cmp.Or(s.Channels, from.Channels)
	return prep.Spec{Shape: s, Kind: *cmp.Or(o.Kind, &chosen.Kind)}
}

// load labels, decodes and prepares the parts.
func (c *collection) load(ctx context.Context, path string) (*Data, error) {
	classes := c.Classes
	if len(classes) == 0 {
		classes = distinct(c.parts[forTraining].classes)
	}
	var labels [roles][]int
	var err error
	for r, p := range c.parts {
		if p != nil && len(classes) > 0 {
			if labels[r], err = p.labels(classes); err != nil {
				return nil, err
			}
		}
	}
	spec, asTheyAre, err := c.choose(ctx, c.parts[forTraining])
	if err != nil {
		return nil, err
	}
	var sets [roles]*Set
	for r, p := range c.parts {
		if p == nil {
			continue
		}
		pixels, err := p.prepare(ctx, spec, asTheyAre, counter(c.Progress, p.count))
		if err != nil {
			return nil, err
		}
		names := classes
		if labels[r] == nil {
			names = nil
		}
		if sets[r], err = New(spec, pixels, labels[r], names); err != nil {
			return nil, err
		}
	}
	if full, err := filepath.Abs(path); err == nil {
		path = full
	}
	return &Data{Name: filepath.Base(path), Train: sets[forTraining], Validation: sets[forValidation], Test: sets[forTesting], Skipped: c.skipped}, nil
}

// labels returns the index of each image's class among classes.
func (p *part) labels(classes []string) (labels []int, err error) {
	index := make(map[string]int, len(classes))
	for i, name := range classes {
		index[name] = i
	}
	for _, name := range p.classes {
		label, ok := index[name]
		if !ok {
			return nil, fmt.Errorf("%s: %w: the class %q is not among those trained on, which are %s", p.path, ErrLabels, name, some(classes))
		}
		labels = append(labels, label)
	}
	return labels, nil
}

// prepare returns the part's pixels, of the shape (count, H, W, C). It calls count for each image.
func (p *part) prepare(ctx context.Context, spec prep.Spec, asTheyAre bool, count func()) ([]uint8, error) {
	size := spec.Shape.Size()
	if p.count > maxImages || p.count > maxPrepared/size {
		return nil, fmt.Errorf("%s: %d images of shape %v are more than the limit of %d images or %d bytes", p.path, p.count, spec.Shape, maxImages, maxPrepared)
	}
	pixels := make([]uint8, p.count*size)
	return pixels, p.visit(ctx, upTo(p.count), func(i int, img image.Image) error {
		count()
		if asTheyAre {
			img = prep.Prepared{Image: img}
		}
		return spec.ApplyBytes(pixels[i*size:][:size], img)
	})
}

// counter returns a function, safe for concurrent use, that counts an image and now and then tells w how many of the total are done.
func counter(w io.Writer, total int) func() {
	if w == nil {
		return func() {}
	}
	var mu sync.Mutex
	done, shown := 0, time.Now()
	return func() {
		mu.Lock()
		defer mu.Unlock()
		if done++; time.Since(shown) >= progressEvery {
			_, _ = fmt.Fprintf(w, "read %d of %d images\n", done, total)
			shown = time.Now()
		}
	}
}

func upTo(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// distinct returns each name once: in the order of their values if all are whole numbers, or else of their bytes.
func distinct(names []string) []string {
	values, numbers := map[string]int{}, true
	for _, name := range names {
		if _, seen := values[name]; !seen {
			value, err := strconv.Atoi(name)
			values[name], numbers = value, numbers && err == nil
		}
	}
	sorted := slices.Sorted(maps.Keys(values))
	if numbers {
		slices.SortStableFunc(sorted, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
	}
	return sorted
}

// some lists the first names, for a message.
func some(names []string) string {
	const shown = 12
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
