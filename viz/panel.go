package viz

import (
	"image"
	"image/color"
	"math"

	"github.com/x/apcn/glimpse"
)

// A view is the region that a panel shows, and its enlargement.
type view struct {
	subject glimpse.Box // the image or frame that the panel is about
	window  glimpse.Box // the subject and what is shown around it
	scale   float64
}

// The length, in pixels, that a subject's longer side is enlarged to, roughly.
const (
	smallSide  = 60
	mediumSide = 96
	largeSide  = 180
	nativeSide = 256 // only what is longer than this is ever shrunk
)

// newView enlarges subject by a whole factor, so that its pixels come out equal.
func newView(subject glimpse.Box, side int) view {
	longer := float64(max(subject.Width, subject.Height))
	scale := max(1, math.Round(float64(side)/longer))
	return view{subject, subject, min(scale, nativeSide/longer)}
}

// around widens the window to take in the nodes, by at most half the subject on each side.
func (v view) around(nodes []*node) view {
	s := v.subject
	for _, n := range nodes {
		if b, w := n.Box, v.window; drawable(b) {
			left := max(min(w.Left, b.Left), s.Left-s.Width/2)
			top := max(min(w.Top, b.Top), s.Top-s.Height/2)
			right := min(max(w.Left+w.Width, b.Left+b.Width), s.Left+1.5*s.Width)
			bottom := min(max(w.Top+w.Height, b.Top+b.Height), s.Top+1.5*s.Height)
			v.window = glimpse.Box{Left: left, Top: top, Width: right - left, Height: bottom - top}
		}
	}
	return v
}

func (v view) pixels(length float32) int {
	const far = 1 << 20 // off any page, and safe to multiply
	return int(math.Round(min(max(float64(length)*v.scale, -far), far)))
}

func (v view) point(x, y float32) image.Point {
	return image.Pt(v.pixels(x-v.window.Left), v.pixels(y-v.window.Top))
}

func (v view) rect(b glimpse.Box) image.Rectangle {
	at := v.point(b.Left, b.Top)
	return image.Rectangle{Min: at, Max: at.Add(image.Pt(max(1, v.pixels(b.Width)), max(1, v.pixels(b.Height))))}
}

// A panel is a block that is drawn on in the coordinates of a view. What
// falls outside it is cut off, and a box that is not finite is left out.
type panel struct {
	view
	block
}

// blank returns a panel whose subject is the colour c.
func (v view) blank(c color.RGBA) *panel {
	size := v.rect(v.window).Size()
	p := &panel{v, solid(size.X, size.Y, faint)}
	p.fill(v.rect(v.subject), c)
	return p
}

// show returns a panel whose subject is the patch.
func (v view) show(patch *glimpse.Patch) *panel {
	return v.blank(unseen).place(patch, v.subject)
}

// picture is show for a patch that may be missing.
func (v view) picture(patch *glimpse.Patch) block {
	if patch == nil {
		return block{}
	}
	return v.show(patch).block
}

// layer paints b over the panel at an offset, without growing it.
func (p *panel) layer(b block, offset image.Point) {
	size := p.size
	p.add(block{size, func(dst *image.RGBA, at image.Point) {
		b.paint(dst.SubImage(image.Rectangle{Min: at, Max: at.Add(size)}).(*image.RGBA), at.Add(offset))
	}}, 0, 0)
}

func (p *panel) fill(r image.Rectangle, c color.RGBA) { p.layer(solid(r.Dx(), r.Dy(), c), r.Min) }

// place stretches a patch over a box.
func (p *panel) place(patch *glimpse.Patch, b glimpse.Box) *panel {
	if patch != nil && drawable(b) {
		r := p.rect(b)
		p.layer(stretch(patch, r.Size()), r.Min)
	}
	return p
}

// outline draws the inside edge of a box.
func (p *panel) outline(b glimpse.Box, width int, c color.RGBA) *panel {
	if drawable(b) {
		p.border(p.rect(b), width, c)
	}
	return p
}

func (p *panel) border(r image.Rectangle, width int, c color.RGBA) {
	in := r.Inset(width)
	p.fill(image.Rect(r.Min.X, r.Min.Y, r.Max.X, in.Min.Y), c)
	p.fill(image.Rect(r.Min.X, in.Max.Y, r.Max.X, r.Max.Y), c)
	p.fill(image.Rect(r.Min.X, r.Min.Y, in.Min.X, r.Max.Y), c)
	p.fill(image.Rect(in.Max.X, r.Min.Y, r.Max.X, r.Max.Y), c)
}

// pin puts b at a point, or as near to it as the panel reaches.
func (p *panel) pin(b block, at image.Point) {
	room := p.size.Sub(b.size)
	p.layer(b, image.Pt(max(0, min(at.X, room.X)), max(0, min(at.Y, room.Y))))
}

// mark centres b on a point of the view.
func (p *panel) mark(b block, x, y float32) {
	if finite(x, y) {
		p.pin(b, p.point(x, y).Sub(b.size.Div(2)))
	}
}

// boxes outlines the nodes, and puts each one's number in its corner.
// A crowd, which would hide the picture, gets thin lines and no numbers.
func (p *panel) boxes(nodes ...*node) *panel {
	width, crowd := 2, len(nodes) > len(frameColors)+1
	if crowd {
		width = 1
	}
	for _, n := range nodes {
		p.outline(n.Box, width, n.color)
	}
	for _, n := range nodes {
		if !crowd && drawable(n.Box) && n.number != "" {
			p.pin(numeral.badge(n.number, 0, n.color), p.rect(n.Box).Min)
		}
	}
	return p
}

// join draws a line between two points of the view.
func (p *panel) join(x0, y0, x1, y1 float32, c color.RGBA) {
	if !finite(x0, y0, x1, y1) {
		return
	}
	from, span := p.point(x0, y0), p.point(x1, y1).Sub(p.point(x0, y0))
	steps := min(max(span.X, -span.X, span.Y, -span.Y, 1), 4*nativeSide)
	p.layer(block{p.size, func(dst *image.RGBA, at image.Point) {
		for i := range steps {
			q := at.Add(span.Mul(i).Div(steps))
			fill(dst, image.Rect(q.X-1, q.Y-1, q.X+1, q.Y+1), c)
		}
	}}, from)
}
