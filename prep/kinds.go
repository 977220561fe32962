package prep

import (
	"image"
	"math"
	"slices"

	"golang.org/x/image/draw"
)

const (
	// inkLevel and objectLevel are the shares of the peak at which a subject's edge lies.
	inkLevel, objectLevel = 0.15, 0.05
	// fullContrast is the peak from which a picture that is framed already keeps its values.
	fullContrast = 0.9
	// omniglotSide is the size of the canvas on which Omniglot was drawn.
	omniglotSide = 105
)

// ink frames a sign as MNIST does.
func ink(size image.Point, img image.Image) *plane {
	const (
		span = 20.0 / 28 // of the frame
		pen  = 0.1       // the least width of a line, as a share of the sign's longer side
	)
	p, limit := greys(img, img.Bounds().Size()).liftInk(), scaled(size, span)
	peak := slices.Max(p.v)
	if peak == 0 {
		return newPlane(size)
	}
	// MNIST puts the centre of mass on pixel (14, 14), counting from 0.
	offset := func(p *plane) (dx, dy float64) {
		x, y := p.centreOfMass()
		return float64(size.X/2) - x, float64(size.Y/2) - y
	}
	framed := func(p *plane, least float64) bool {
		share := filled(p.box(inkLevel*slices.Max(p.v)), limit)
		return share >= least && share <= 1.1 && math.Hypot(offset(p)) < 1
	}
	if p.size == size && framed(p, 0.7) {
		return p.asItIs()
	}
	box := p.stretch().subject(inkLevel, true)
	if fit(p.size, size) == size && filled(box, p.size) > 0.9*span {
		// Lines that keep their brightness when shrunk need no widening.
		if whole := p.resized(p.Bounds(), size, draw.CatmullRom); slices.Max(whole.v) >= fullContrast && framed(whole, 0.9) {
			return whole.stretch()
		}
	}
	sign := p.redrawn(box, limit, pen)
	dx, dy := offset(sign)
	return sign.placed(size, image.Pt(round(dx), round(dy)))
}

// strokes frames a sign as Omniglot does.
func strokes(size image.Point, img image.Image) *plane {
	const span, pen = 0.7, 0.07 // as for ink
	if from := img.Bounds().Size(); from == size || from == image.Pt(omniglotSide, omniglotSide) {
		return greys(img, size).liftInk().stretch().threshold()
	}
	p := greys(img, img.Bounds().Size()).liftInk().stretch()
	box := p.subject(inkLevel, true)
	if box.Empty() {
		return newPlane(size)
	}
	// Omniglot is neither cropped nor centred, so a canvas that is used in the same way stays
	// whole, provided that its lines cannot fall between the samples.
	step := float64(p.size.X) / float64(size.X)
	if share := filled(box, p.size); fit(p.size, size) == size && share >= 0.25 && share < 1 && p.strokeWidth() >= 0.9*step {
		return p.resized(p.Bounds(), size, draw.NearestNeighbor).threshold()
	}
	return p.redrawn(box, scaled(size, span), pen).threshold().inMiddle(size)
}

// object frames an article as Fashion-MNIST does.
func object(size image.Point, img image.Image) *plane {
	const nearlyBlack = 0.1
	p := greys(img, img.Bounds().Size())
	tone, _ := p.borderTone(sameTone * p.contrast())
	if p.size == size && tone < nearlyBlack && filled(p.box(tone), size) >= 0.75 {
		return p.asItIs()
	}
	if p.liftObject(tone); p.size == size && filled(p.box(0), size) >= 0.75 {
		return p.asItIs()
	}
	box := p.stretch().subject(objectLevel, false)
	if box.Empty() {
		return newPlane(size)
	}
	// Cropping an article that is within a pixel of its place would only move it by rounding.
	off := box.Min.Sub(centred(box.Size(), p.Bounds()).Min)
	central := math.Hypot(float64(off.X), float64(off.Y)) <= float64(p.size.X)/float64(size.X)
	if central && fit(p.size, size) == size && filled(box, p.size) >= 0.9 {
		box = p.Bounds()
	}
	return p.resized(box, fit(box.Size(), size), draw.CatmullRom).stretch().inMiddle(size)
}

// redrawn fits the part box of p within limit, with lines at least pen times its longer side wide:
// a fine line on a large page would otherwise fade or break.
func (p *plane) redrawn(box image.Rectangle, limit image.Point, pen float64) *plane {
	const draft = 80 // the longer side at which lines are measured and widened
	sketch := p.resized(box, fit(box.Size(), image.Pt(draft, draft)), draw.BiLinear).stretch()
	width := sketch.placed(sketch.size.Add(image.Pt(4, 4)), image.Pt(2, 2)).strokeWidth()
	if missing := pen*draft - width; missing >= 2 {
		// A fine line that falls between two pixels is half as bright as one that falls on one.
		for i, v := range sketch.v {
			sketch.v[i] = min(1, 2*v)
		}
		p = sketch.thickened(round(missing / 2))
		box = p.Bounds()
	}
	return p.resized(box, fit(box.Size(), limit), draw.CatmullRom).stretch()
}

func (p *plane) asItIs() *plane {
	if slices.Max(p.v) >= fullContrast {
		return p
	}
	return p.stretch()
}

func (p *plane) inMiddle(size image.Point) *plane {
	return p.placed(size, centred(p.size, image.Rectangle{Max: size}).Min)
}

// filled returns the larger of box's shares of the width and the height of frame.
func filled(box image.Rectangle, frame image.Point) float64 {
	return max(float64(box.Dx())/float64(frame.X), float64(box.Dy())/float64(frame.Y))
}

func scaled(size image.Point, by float64) image.Point {
	return image.Pt(max(1, round(by*float64(size.X))), max(1, round(by*float64(size.Y))))
}
