package prep

import (
	"image"
	"math"
	"slices"
)

// mark is a connected patch of a plane.
type mark struct {
	pixels []int
	box    image.Rectangle
	mass   float32
}

// marks returns the patches that are brighter than level.
func (p *plane) marks(level float32) []mark {
	var found []mark
	seen := make([]bool, len(p.v))
	for start, v := range p.v {
		if v <= level || seen[start] {
			continue
		}
		seen[start] = true
		m := mark{pixels: []int{start}}
		for next := 0; next < len(m.pixels); next++ {
			at := m.pixels[next]
			m.box = m.box.Union(p.pixel(at))
			m.mass += p.v[at]
			around := p.pixel(at).Inset(-1).Intersect(p.Bounds())
			for y := around.Min.Y; y < around.Max.Y; y++ {
				for x := around.Min.X; x < around.Max.X; x++ {
					if i := y*p.size.X + x; p.v[i] > level && !seen[i] {
						seen[i] = true
						m.pixels = append(m.pixels, i)
					}
				}
			}
		}
		found = append(found, m)
	}
	return found
}

// subject returns the bounds of the marks that belong to the sign or object, and erases the
// others: specks far from it and, on a page, frames, rules and shadows that cross the whole picture.
// The bounds are empty if nothing is brighter than level.
func (p *plane) subject(level float32, page bool) image.Rectangle {
	const (
		major = 0.1  // a mark with this share of the heaviest one's mass is part of the subject
		reach = 0.25 // so is any within this share of the subject's longer side, such as a dot
	)
	marks := p.marks(level)
	heaviest := func() (mass float32) {
		for _, m := range marks {
			mass = max(mass, m.mass)
		}
		return mass
	}
	discard := func(stray func(mark) bool) {
		marks = slices.DeleteFunc(marks, func(m mark) bool {
			if !stray(m) {
				return false
			}
			for _, i := range m.pixels {
				p.v[i] = 0
			}
			return true
		})
	}
	bounds := func(least float32) (box image.Rectangle) {
		for _, m := range marks {
			if m.mass >= least {
				box = box.Union(m.box)
			}
		}
		return box
	}

	least, inside := major*heaviest(), p.Bounds().Inset(1)
	if page && slices.ContainsFunc(marks, func(m mark) bool { return m.mass >= least && m.box.In(inside) }) {
		discard(func(m mark) bool { return m.box.Dx() == p.size.X || m.box.Dy() == p.size.Y })
	}
	body := bounds(major * heaviest())
	around := body.Inset(-round(reach * float64(max(body.Dx(), body.Dy()))))
	discard(func(m mark) bool { return !m.box.Overlaps(around) })
	return bounds(0)
}

// strokeWidth estimates the width of the lines in p as twice their area over their perimeter.
func (p *plane) strokeWidth() float64 {
	var area, perimeter float64
	for y := range p.size.Y {
		for x := range p.size.X {
			area += float64(p.at(x, y))
			perimeter += math.Hypot(float64(p.near(x+1, y)-p.near(x-1, y)), float64(p.near(x, y+1)-p.near(x, y-1))) / 2
		}
	}
	return 2 * area / perimeter
}

// thickened returns p grown by radius on every side, with its lines that much wider each way.
func (p *plane) thickened(radius int) *plane {
	out := newPlane(p.size.Add(image.Pt(2*radius, 2*radius)))
	for dy := -radius; dy <= radius; dy++ {
		for dx := -radius; dx <= radius; dx++ {
			if dx*dx+dy*dy > radius*(radius+1) {
				continue
			}
			for y := range p.size.Y {
				row := out.v[(y+radius+dy)*out.size.X+radius+dx:]
				for x, v := range p.v[y*p.size.X:][:p.size.X] {
					row[x] = max(row[x], v)
				}
			}
		}
	}
	return out
}
