package datasets

import (
	"bytes"
	"context"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kovidgoyal/imaging"

	"github.com/x/apcn/prep"
)

const (
	// sampleSize is how many images decide the preprocessing, and previewSide how large they are kept.
	sampleSize, previewSide = 200, 160
	// photoArea is the most pixels that a photograph keeps by default.
	photoArea = 64 * 64
	// signSide is the side of a sign or an object, unless all have one size of at most signArea pixels.
	signSide, signArea = 28, 32 * 32
)

// previews is a sample of a part.
type previews struct {
	images          []image.Image
	widths, heights []int    // of the originals
	classes         []string // or nil
}

// choose returns the preprocessing for a part, and whether images of its size are to be taken as they are.
func (o ReadOptions) choose(ctx context.Context, p *part) (spec prep.Spec, asTheyAre bool, err error) {
	if s := o.Shape; o.Kind != nil && min(s.Height, s.Width, s.Channels) > 0 {
		return prep.Spec{Shape: s, Kind: *o.Kind}, false, nil
	}
	sample, err := p.preview(ctx)
	if err != nil {
		return spec, false, err
	}
	photo := prep.Spec{Shape: sample.photoShape()}
	sign := prep.Spec{Shape: prep.Shape{Height: signSide, Width: signSide, Channels: 1}, Kind: sample.kind()}
	if w, h := sample.widths, sample.heights; slices.Min(w) == slices.Max(w) && slices.Min(h) == slices.Max(h) && w[0]*h[0] <= signArea {
		sign.Shape.Height, sign.Shape.Width = h[0], w[0]
	}
	photo, sign = o.fill(photo), o.fill(sign)

	var isSign bool
	switch {
	case o.Kind != nil:
		isSign = sign.Kind != prep.Photo
	case sign.Kind == prep.Photo, sign.Shape.Channels == 3:
	case p.array:
		// An array is not altered unasked. If it is framed like signs already, a model of it can read any picture of one.
		isSign = photo.Shape == sign.Shape && sample.unchangedBy(sign)
		asTheyAre = isSign
	case sign.Kind == prep.Object && photo.Shape.Channels == 3:
	default:
		isSign = !sample.losesClasses(sign, photo)
	}
	if spec = photo; isSign {
		spec = sign
	}
	return spec, asTheyAre, spec.Validate()
}

func (p *part) preview(ctx context.Context) (*previews, error) {
	n := min(p.count, sampleSize)
	indices := rand.New(rand.NewPCG(0, 0)).Perm(p.count)[:n]
	slices.Sort(indices)
	s := &previews{images: make([]image.Image, n), widths: make([]int, n), heights: make([]int, n)}
	if p.classes != nil {
		for _, i := range indices {
			s.classes = append(s.classes, p.classes[i])
		}
	}
	return s, p.visit(ctx, indices, func(at int, img image.Image) error {
		s.widths[at], s.heights[at] = img.Bounds().Dx(), img.Bounds().Dy()
		scale := min(1, previewSide/float64(max(s.widths[at], s.heights[at])))
		s.images[at] = imaging.Resize(img, scaled(s.widths[at], scale), scaled(s.heights[at], scale), imaging.Box)
		return nil
	})
}

func scaled(side int, by float64) int { return max(1, int(math.Round(float64(side)*by))) }

// photoShape returns the median size, shrunk to photoArea, and in colour if one image in a hundred is.
func (s *previews) photoShape() prep.Shape {
	const tinted = 16 // the difference between channels that compression and dithering do not reach
	median := func(v []int) int { return slices.Sorted(slices.Values(v))[len(v)/2] }
	w, h := median(s.widths), median(s.heights)
	scale := min(1, math.Sqrt(photoArea/float64(w*h)))
	shape := prep.Shape{Height: scaled(h, scale), Width: scaled(w, scale), Channels: 1}

	coloured := 0
	for _, pixels := range s.under(prep.Spec{Shape: prep.Shape{Height: 16, Width: 16, Channels: 3}}) {
		for rgb := range slices.Chunk(pixels, 3) {
			if slices.Max(rgb)-slices.Min(rgb) > tinted {
				coloured++
				break
			}
		}
	}
	if 100*coloured >= len(s.images) {
		shape.Channels = 3
	}
	return shape
}

// kind returns Photo unless four in five images show a subject on a plain ground.
func (s *previews) kind() prep.Kind {
	votes := map[prep.Kind]int{}
	for _, img := range s.images {
		votes[prep.KindOf(img)]++
	}
	switch {
	case 5*votes[prep.Photo] > len(s.images):
		return prep.Photo
	case votes[prep.Ink] > 2*votes[prep.Object]: // a third of Fashion-MNIST is slender enough to pass for ink
		return prep.Ink
	}
	return prep.Object
}

// under returns the images as a spec prepares them.
func (s *previews) under(spec prep.Spec) [][]uint8 {
	all := make([][]uint8, len(s.images))
	_ = each(len(all), func(i int) error {
		all[i] = make([]uint8, spec.Shape.Size())
		_ = spec.ApplyBytes(all[i], s.images[i]) // no preview is empty, and the spec that is chosen is validated
		return nil
	})
	return all
}

// unchangedBy reports whether a spec leaves nearly all of the images as they are.
func (s *previews) unchangedBy(spec prep.Spec) bool {
	changed, plain := 0, s.under(prep.Spec{Shape: spec.Shape})
	for i, pixels := range s.under(spec) {
		if !bytes.Equal(pixels, plain[i]) {
			changed++
		}
	}
	return 20*changed <= len(plain)
}

// losesClasses reports whether the classes differ in something that sign removes and photo keeps, such as
// place, size, tone or colour. It is McNemar's test between the two nearest-neighbour classifiers.
func (s *previews) losesClasses(sign, photo prep.Spec) bool {
	const deviations = 2.5
	if s.classes == nil {
		return false
	}
	sign.Shape.Height, sign.Shape.Width = signSide, signSide
	photo.Shape.Height, photo.Shape.Width = signSide, signSide
	signs, photos := s.under(sign), s.under(photo)
	var lost, gained float64
	for i, class := range s.classes {
		switch asSign, asPhoto := s.classes[nearest(signs, i)] == class, s.classes[nearest(photos, i)] == class; {
		case asPhoto && !asSign:
			lost++
		case asSign && !asPhoto:
			gained++
		}
	}
	return lost-gained > deviations*math.Sqrt(lost+gained)
}

// nearest returns the image that is most like image i, and is another if there is one.
func nearest(images [][]uint8, i int) (best int) {
	least := math.MaxInt
	for j, other := range images {
		distance := 0
		for at, v := range images[i] {
			d := int(v) - int(other[at])
			distance += d * d
		}
		if j != i && distance < least {
			best, least = j, distance
		}
	}
	return best
}
