package datasets

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/x/apcn/prep"
)

// maxClasses keeps every label exact as a float32.
const maxClasses = 1 << 24

// Data is a data set in its standard parts.
type Data struct {
	// Name is the data set's name. It ends in " (modified)" when the files are well formed
	// but do not hold the published images and labels.
	Name        string
	Train, Test *Set
	// Transfer holds classes that are in neither Train nor Test. Only Omniglot has it.
	Transfer *Set
}

// Shape returns the shape of one image.
func (d *Data) Shape() prep.Shape { return d.Train.Shape() }

// Set is a list of images of one shape, with or without labels. It never changes, so any
// number of goroutines may use it. As with a slice, an index must be from 0 to Len()-1.
type Set struct {
	spec    prep.Spec
	classes []string
	pixels  []uint8 // (rows, H, W, C), shared among subsets
	labels  []int   // (rows), or nil
	rows    []int   // the row of each image
}

// Batch is a group of images as a model takes them.
type Batch struct {
	Size  int
	Shape prep.Shape
	// Images has the shape (Size, H, W, C) and values from 0 to 1.
	Images []float32
	// Labels has the shape (Size) and holds class indices. It is empty for an unlabelled set.
	Labels []float32
}

// New makes a set of images that are already as spec describes. pixels has the shape
// (N, H, W, C). The set keeps it without a copy, so the caller must not change it.
//
// labels holds an index into classes for each image, or is nil for an unlabelled set.
// If classes is nil, they are named "0", "1" and so on.
func New(spec prep.Spec, pixels []uint8, labels []int, classes []string) (*Set, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	size := spec.Shape.Size()
	if len(pixels) == 0 || len(pixels)%size != 0 {
		return nil, fmt.Errorf("datasets: pixels has %d values, want one or more images of shape %v, %d values each",
			len(pixels), spec.Shape, size)
	}
	s := &Set{spec: spec, pixels: pixels, rows: make([]int, len(pixels)/size)}
	for i := range s.rows {
		s.rows[i] = i
	}
	if len(labels) == 0 && len(classes) == 0 {
		return s, nil
	}
	if len(labels) != s.Len() {
		return nil, fmt.Errorf("datasets: %d labels for %d images of shape %v", len(labels), s.Len(), spec.Shape)
	}
	limit := maxClasses
	if len(classes) > 0 {
		limit = min(limit, len(classes))
	}
	for i, label := range labels {
		if label < 0 || label >= limit {
			return nil, fmt.Errorf("datasets: labels[%d] is %d, want 0 to %d", i, label, limit-1)
		}
	}
	s.labels, s.classes = slices.Clone(labels), slices.Clone(classes)
	if len(classes) == 0 {
		s.classes = numbered(slices.Max(labels) + 1)
	}
	return s, nil
}

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}

// FromImages makes a set by applying spec to images of any sizes, on all cores.
// labels and classes are as for [New].
func FromImages(spec prep.Spec, images []image.Image, labels []int, classes []string) (*Set, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if len(images) == 0 {
		return nil, errors.New("datasets: images is empty")
	}
	size := spec.Shape.Size()
	pixels := make([]uint8, len(images)*size)
	err := each(len(images), func(i int) error {
		if err := spec.ApplyBytes(pixels[i*size:][:size], images[i]); err != nil {
			return fmt.Errorf("datasets: images[%d]: %w", i, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return New(spec, pixels, labels, classes)
}

// each calls do for 0 to n-1 on all cores, and stops at the first error.
func each(n int, do func(i int) error) error {
	var group errgroup.Group
	var next atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				if err := do(int(i)); err != nil {
					next.Store(int64(n))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Len returns the number of images.
func (s *Set) Len() int { return len(s.rows) }

// Shape returns the shape of one image.
func (s *Set) Shape() prep.Shape { return s.spec.Shape }

// Prep returns the preprocessing that makes any image look like those of the set.
func (s *Set) Prep() prep.Spec { return s.spec }

// Classes returns the names of the classes by label, or nil for an unlabelled set.
func (s *Set) Classes() []string { return slices.Clone(s.classes) }

// Label returns the class index of image i, or -1 in an unlabelled set.
func (s *Set) Label(i int) int {
	if s.labels == nil {
		return -1
	}
	return s.labels[s.rows[i]]
}

func (s *Set) bytes(i int) []uint8 {
	size := s.spec.Shape.Size()
	return s.pixels[s.rows[i]*size:][:size]
}

// Image returns a copy of image i. It is a [prep.Prepared], so a model sees it exactly as in a batch.
func (s *Set) Image(i int) image.Image {
	bounds, pixels := image.Rect(0, 0, s.spec.Shape.Width, s.spec.Shape.Height), s.bytes(i)
	if s.spec.Shape.Channels == 1 {
		return prep.Prepared{Image: &image.Gray{Pix: slices.Clone(pixels), Stride: bounds.Dx(), Rect: bounds}}
	}
	img := image.NewRGBA(bounds)
	for p := range len(pixels) / 3 {
		copy(img.Pix[4*p:], pixels[3*p:][:3])
		img.Pix[4*p+3] = 0xff
	}
	return prep.Prepared{Image: img}
}

// Fill makes b hold the images at indices. It reuses b's slices when they are large enough.
func (s *Set) Fill(b *Batch, indices []int) {
	n, size := len(indices), s.spec.Shape.Size()
	b.Size, b.Shape = n, s.spec.Shape
	b.Images = slices.Grow(b.Images[:0], n*size)[:n*size]
	b.Labels = b.Labels[:0]
	for at, i := range indices {
		prep.Floats(b.Images[at*size:], s.bytes(i))
		if s.labels != nil {
			b.Labels = append(b.Labels, float32(s.Label(i)))
		}
	}
}

// view returns a set of the given rows that shares s's pixels.
func (s *Set) view(rows []int) *Set {
	v := *s
	v.rows = rows
	return &v
}

// Subset returns the images at indices, in that order, without copying pixels.
func (s *Set) Subset(indices []int) (*Set, error) {
	rows := make([]int, len(indices))
	for at, i := range indices {
		if i < 0 || i >= s.Len() {
			return nil, fmt.Errorf("datasets: indices[%d] is %d, but the set has %d images", at, i, s.Len())
		}
		rows[at] = s.rows[i]
	}
	return s.view(rows), nil
}

// Head returns the first n images, or all if there are fewer, without copying pixels.
func (s *Set) Head(n int) *Set { return s.view(s.rows[:max(0, min(n, s.Len()))]) }

// Split holds out a fraction of the images, drawn from each class in proportion. Every class
// keeps at least one image in rest, so held may be empty for a tiny set. Both parts keep the
// set's order and share its pixels, and one seed always gives the same parts.
func (s *Set) Split(fraction float64, seed uint64) (rest, held *Set, err error) {
	if !(fraction >= 0 && fraction < 1) {
		return nil, nil, fmt.Errorf("datasets: fraction is %v, want at least 0 and less than 1", fraction)
	}
	groups := make([][]int, max(1, len(s.classes)))
	for i := range s.rows {
		class := max(0, s.Label(i))
		groups[class] = append(groups[class], i)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	hold := make([]bool, s.Len())
	// Rounding a running total keeps the overall fraction right however small the classes are.
	seen := 0
	share := func() int { return int(math.Round(fraction * float64(seen))) }
	for _, group := range groups {
		before := share()
		seen += len(group)
		for _, at := range random.Perm(len(group))[:max(0, min(share()-before, len(group)-1))] {
			hold[group[at]] = true
		}
	}
	rest, held = s.view(nil), s.view(nil)
	for i, row := range s.rows {
		part := rest
		if hold[i] {
			part = held
		}
		part.rows = append(part.rows, row)
	}
	return rest, held, nil
}

// Fingerprint returns a hash of the preprocessing, the class names, and the images and labels
// in their order. It reads every pixel.
func (s *Set) Fingerprint() string {
	hash := sha256.New()
	shape := s.spec.Shape
	hash.Write(fmt.Appendf(nil, "%d %d %d %d %q\n", shape.Height, shape.Width, shape.Channels, s.spec.Kind, s.classes))
	var label [4]byte
	for i := range s.rows {
		binary.LittleEndian.PutUint32(label[:], uint32(s.Label(i)))
		hash.Write(label[:])
		hash.Write(s.bytes(i))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
