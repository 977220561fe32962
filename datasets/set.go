package datasets

import (
	"cmp"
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
	"sync"
	"sync/atomic"

	"github.com/x/apcn/prep"
)

// maxClasses keeps every label exact as a float32.
const maxClasses = 1 << 24

// Data is a data set in its standard parts.
type Data struct {
	// Name is the data set's name. It ends in " (modified)" when the files are well formed
	// but do not hold the published images and labels.
	Name string
	// Test is nil if [Read] finds no test images.
	Train, Test *Set
	// Validation is nil unless [Read] finds images under that name.
	Validation *Set
	// Transfer holds classes that are in neither Train nor Test. Only Omniglot has it.
	Transfer *Set
	// Skipped names each file, folder or array that [Read] left out, with the reason.
	// What operating systems leave about is not listed.
	Skipped []string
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
	// originals, unless zero, says that rows so far apart are versions of one image.
	originals int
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
	s := &Set{spec: spec, pixels: pixels, rows: upTo(len(pixels) / size)}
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

// FromFloats is [New] for values from 0 to 1, which it copies and rounds to 256 levels.
func FromFloats(spec prep.Spec, values []float32, labels []int, classes []string) (*Set, error) {
	pixels := make([]uint8, len(values))
	for i, v := range values {
		if !(v > -0.5/255 && v < 255.5/255) {
			return nil, fmt.Errorf("datasets: values[%d] is %v, want 0 to 1", i, v)
		}
		pixels[i] = toByte(255 * float64(v))
	}
	return New(spec, pixels, labels, classes)
}

func toByte(v float64) uint8 { return uint8(max(0, min(v+0.5, 255))) }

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

// each calls do for 0 to n-1 on all cores. It stops at an error, and returns that of the lowest index.
func each(n int, do func(i int) error) (first error) {
	var workers sync.WaitGroup
	var next atomic.Int64
	var mu sync.Mutex
	failed := int64(n)
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				if err := do(int(i)); err != nil {
					next.Store(int64(n))
					mu.Lock()
					if i < failed {
						failed, first = i, err
					}
					mu.Unlock()
				}
			}
		})
	}
	workers.Wait()
	return first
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

// Counts returns the number of images in each class, or nil for an unlabelled set.
func (s *Set) Counts() []int {
	if s.labels == nil {
		return nil
	}
	counts := make([]int, len(s.classes))
	for _, row := range s.rows {
		counts[s.labels[row]]++
	}
	return counts
}

// Balanced returns a set for training in which the images of the rarer classes are repeated, without
// copying pixels, until each class is about as large as the largest, or as three times the mean if that is less.
func (s *Set) Balanced() *Set {
	counts := s.Counts()
	if counts == nil {
		return s
	}
	target := min(slices.Max(counts), 3*s.Len()/len(counts))
	rows := make([]int, 0, s.Len())
	for _, row := range s.rows {
		count := counts[s.labels[row]]
		for range max(1, (target+count/2)/count) {
			rows = append(rows, row)
		}
	}
	return s.view(rows)
}

// Split holds out a fraction of the images, drawn from each class in proportion. Every class
// keeps at least one image in rest, so held may be empty for a tiny set. Both parts keep the
// set's order and share its pixels, and one seed always gives the same parts.
// An image that the set repeats counts once: held has it once, or else rest has all its repeats.
func (s *Set) Split(fraction float64, seed uint64) (rest, held *Set, err error) {
	if !(fraction >= 0 && fraction < 1) {
		return nil, nil, fmt.Errorf("datasets: fraction is %v, want at least 0 and less than 1", fraction)
	}
	groups := make([][]int, max(1, len(s.classes)))
	const unseen, kept, toHold, done = 0, 1, 2, 3
	state := make([]uint8, len(s.pixels)/s.spec.Shape.Size()) // of each row
	originals := cmp.Or(s.originals, len(state))
	for i, row := range s.rows {
		row %= originals
		if class := max(0, s.Label(i)); state[row] == unseen {
			groups[class], state[row] = append(groups[class], row), kept
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	// Rounding a running total keeps the overall fraction right however small the classes are.
	seen := 0
	share := func() int { return int(math.Round(fraction * float64(seen))) }
	for _, group := range groups {
		before := share()
		seen += len(group)
		for _, at := range random.Perm(len(group))[:max(0, min(share()-before, len(group)-1))] {
			state[group[at]] = toHold
		}
	}
	rest, held = s.view(nil), s.view(nil)
	for _, row := range s.rows {
		switch state[row%originals] {
		case kept:
			rest.rows = append(rest.rows, row)
		case toHold:
			held.rows, state[row%originals] = append(held.rows, row), done
		}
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
