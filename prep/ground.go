package prep

import (
	"image"
	"slices"

	"golang.org/x/image/draw"
)

const (
	// grid is the side of the sample from which a ground is estimated.
	grid = 32
	// sameTone is how far, as a share of the picture's range, an even ground may vary.
	sameTone = 0.06
	// grain is the multiple of the lower quartile of the deviations from the ground that noise does
	// not reach: six standard deviations. A median could fall on the ink.
	grain = 20
)

// coarse returns grid × grid pixels of p.
func (p *plane) coarse() *plane {
	c := newPlane(image.Pt(grid, grid))
	for i := range c.v {
		c.v[i] = p.at(nearest(i%grid, grid, p.size.X), nearest(i/grid, grid, p.size.Y))
	}
	return c
}

// contrast returns the range of p's values.
func (p *plane) contrast() float32 {
	low, high := p.v[0], p.v[0]
	for _, v := range p.v {
		if v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	return high - low
}

// borderTone returns the commonest tone of p's border, and the share of the border that has it.
func (p *plane) borderTone(tolerance float32) (tone, share float32) {
	border := p.border()
	slices.Sort(border)
	var best []float32
	start := 0
	for end, v := range border {
		for v-border[start] > tolerance {
			start++
		}
		if run := border[start : end+1]; len(run) > len(best) {
			best = run
		}
	}
	return best[len(best)/2], float32(len(best)) / float32(len(border))
}

// evenPaper returns the tone of the ground, if it is the same all over.
func (p *plane) evenPaper() (tone float32, even bool) {
	contrast, sample := p.contrast(), p.coarse()
	tone, share := p.borderTone(sameTone * contrast)
	if sample.croppedTight(contrast) {
		return tone, true
	}
	// A border that differs from most of the picture is a line drawn round it, not the ground.
	usual := median(sample.v)
	if share >= 0.75 && abs(usual-tone) <= contrast/4 {
		return tone, true
	}
	// Where ink lies along the border, the ground is even if few tones are neither it nor ink.
	between := 0
	for _, v := range sample.v {
		if d := abs(v - usual); d > sameTone*contrast && d < contrast/2 {
			between++
		}
	}
	return usual, between <= len(sample.v)/20
}

// croppedTight reports whether both ink and ground come near all four sides of a coarse sample.
// Such a picture shows too little ground to tell how it is lit.
func (p *plane) croppedTight(contrast float32) bool {
	const near = grid / 6
	for _, side := range []image.Rectangle{
		image.Rect(0, 0, grid, near), image.Rect(0, grid-near, grid, grid),
		image.Rect(0, 0, near, grid), image.Rect(grid-near, 0, grid, grid),
	} {
		if p.placed(side.Size(), side.Min.Mul(-1)).contrast() < contrast/2 {
			return false
		}
	}
	return true
}

// paper returns the ground under uneven light. A wide median follows slopes and shadows,
// and ignores strokes.
func (p *plane) paper() *plane {
	const reach = grid / 4
	sample := p.coarse()
	smooth := newPlane(sample.size)
	var window []float32
	for i := range smooth.v {
		window = window[:0]
		for dy := -reach; dy <= reach; dy += 2 {
			for dx := -reach; dx <= reach; dx += 2 {
				window = append(window, sample.near(i%grid+dx, i/grid+dy))
			}
		}
		smooth.v[i] = median(window)
	}
	return smooth.resized(smooth.Bounds(), p.size, draw.BiLinear)
}

// liftInk replaces each pixel by how far it departs from the ground in the direction of the
// ink. Noise becomes 0, and so does all of a blank page.
func (p *plane) liftInk() *plane {
	if tone, even := p.evenPaper(); even {
		for i := range p.v {
			p.v[i] -= tone
		}
	} else {
		for i, tone := range p.paper().v {
			p.v[i] -= tone
		}
	}
	var skew float32
	for _, v := range p.v {
		skew += v * v * v
	}
	sign := float32(1)
	if skew < 0 {
		sign = -1
	}
	deviations := p.coarse().v
	for i, v := range deviations {
		deviations[i] = abs(v)
	}
	slices.Sort(deviations)
	noise := grain * deviations[len(deviations)/4]
	for i, v := range p.v {
		if p.v[i] = sign * v; p.v[i] <= noise {
			p.v[i] = 0
		}
	}
	return p
}

// liftObject replaces each pixel by its distance from the tone of the ground.
func (p *plane) liftObject(tone float32) {
	for i, v := range p.v {
		p.v[i] = abs(v - tone)
	}
}
