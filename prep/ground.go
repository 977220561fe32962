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
	// grain is the multiple of the ground's median deviation that noise does not reach.
	grain = 8
)

// coarse returns grid × grid pixels of p.
func (p *plane) coarse() *plane {
	c := newPlane(image.Pt(grid, grid))
	for i := range c.v {
		c.v[i] = p.at(nearest(i%grid, grid, p.size.X), nearest(i/grid, grid, p.size.Y))
	}
	return c
}

func (p *plane) tolerance() float32 {
	low, high := p.v[0], p.v[0]
	for _, v := range p.v {
		if v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	return sameTone * (high - low)
}

// evenGround returns the commonest tone of p's border, and the share of the border that has it.
func (p *plane) evenGround() (tone, share float32) {
	border, tolerance := p.border(), p.tolerance()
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

// paper returns the ground under uneven light. A wide median follows slopes and shadows,
// and ignores strokes.
func (p *plane) paper() *plane {
	const reach = grid / 4
	sample := p.coarse()
	smooth := newPlane(sample.size)
	var window []float32
	for i := range smooth.v {
		window = window[:0]
		for dy := -reach; dy <= reach; dy++ {
			for dx := -reach; dx <= reach; dx++ {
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
	// A border that differs from most of the picture is a line drawn round it, not the ground.
	tone, share := p.evenGround()
	if share >= 0.75 && abs(median(p.coarse().v)-tone) <= 4*p.tolerance() {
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
	noise := grain * median(deviations)
	for i, v := range p.v {
		if p.v[i] = sign * v; p.v[i] <= noise {
			p.v[i] = 0
		}
	}
	return p
}

// liftObject replaces each pixel by its distance from the tone of the ground.
func (p *plane) liftObject() *plane {
	tone, _ := p.evenGround()
	for i, v := range p.v {
		p.v[i] = abs(v - tone)
	}
	return p
}
