package prep

import (
	"image"
	"slices"
)

// KindOf says what one picture looks like: [Ink] for lines on a page, [Object] for something solid
// on black or white, and otherwise [Photo]. A bold sign passes for an object and a slender object for
// a sign, so let several pictures of a set vote.
func KindOf(img image.Image) Kind {
	const (
		side = 160  // at which a larger picture is looked at
		bold = 0.21 // the width of a line, as a share of the subject's longer side, from which it is solid
	)
	size := img.Bounds().Size()
	if min(size.X, size.Y) < grid/2 {
		return Photo
	}
	if max(size.X, size.Y) > side {
		size = fit(size, image.Pt(side, side))
	}
	p := greys(img, size)
	contrast := p.contrast()
	tone, share := p.borderTone(sameTone * contrast)
	onPlain := share >= 0.4 && abs(tone-0.5) > 0.4
	switch {
	case contrast == 0:
		return Photo
	case onPlain:
		p.liftObject(tone)
	case p.mostlyPaper():
		p.liftInk()
	default:
		return Photo
	}
	box := p.stretch().subject(inkLevel, true)
	for i, v := range p.v {
		p.v[i] = v * 0.5 / inkLevel
	}
	width := p.threshold().placed(size.Add(image.Pt(4, 4)), image.Pt(2, 2)).strokeWidth()
	switch width /= float64(max(box.Dx(), box.Dy())); {
	case width < bold, !onPlain && width < 1.5*bold: // on paper, a bold line is still no object
		return Ink
	case onPlain:
		return Object
	}
	return Photo
}

// mostlyPaper reports whether two thirds of p are a smooth ground, however that is lit.
func (p *plane) mostlyPaper() bool {
	deviations := p.paper().v
	for i, v := range p.v {
		deviations[i] = abs(v - deviations[i])
	}
	slices.Sort(deviations)
	return deviations[2*len(deviations)/3] <= sameTone*deviations[len(deviations)-1]
}
