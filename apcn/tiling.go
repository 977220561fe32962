package apcn

import (
	"math/rand/v2"
	"slices"

	"github.com/x/apcn/internal/kernel"
)

// tiling places every glimpse of a parse on whole pixels, such that together they cover as much of the image
// as their frames allow, the middle counting most. It depends on nothing but the sizes. Pairs are (x, y).
type tiling struct {
	levels  []Level
	image   [2]int
	corners [][2]int // of the glimpses, in the order taken
	unit    int      // only every unit-th pixel counts, so that large glimpses cost no more to place
	covers  []int    // how many glimpses lie on each pixel
}

// newTiling searches by threshold accepting: it moves a step of any level, with all that is
// inside it, and keeps the move unless that loses more than a margin, which shrinks to zero.
// With drawn, the initial glimpse covers the middle already.
func newTiling(levels []Level, image [2]int, drawn bool) *tiling {
	t := &tiling{levels: levels, image: image, covers: make([]int, image[0]*image[1])}
	size := t.glimpse()
	t.unit = max(1, size/7)
	middle := [2]int{(image[0] - size) / 2, (image[1] - size) / 2}
	if drawn {
		t.cover(middle, 1)
	}
	for range t.span(-1) {
		t.corners = append(t.corners, middle)
		t.cover(middle, 1)
	}
	rng := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // a fixed search, not a secret
	moves, margin := 20000, t.worth(image[0]/2, image[1]/2)*int64(size*size/(t.unit*t.unit))/8
	for left := moves; left > 0; left-- {
		span := t.span(rng.IntN(len(levels)))
		first, reach := rng.IntN(len(t.corners)/span)*span, 1+rng.IntN(size)
		by := [2]int{rng.IntN(2*reach+1) - reach, rng.IntN(2*reach+1) - reach}
		if t.allows(first, span, by) && t.move(first, span, by) < -margin*int64(left)/int64(moves) {
			t.move(first, span, [2]int{-by[0], -by[1]})
		}
	}
	return t
}

func (t *tiling) glimpse() int { return t.levels[len(t.levels)-1].Size }

// span returns the number of glimpses in a step of a level, or in the whole parse for level -1.
func (t *tiling) span(level int) int { return Network{Levels: t.levels[level+1:]}.Glimpses() }

// worth falls from the middle of the image to zero in its corners.
func (t *tiling) worth(x, y int) int64 {
	dx, dy := int64(256*(2*x+1-t.image[0])/t.image[0]), int64(256*(2*y+1-t.image[1])/t.image[1])
	near := max(0, 3*256*256/2-dx*dx-dy*dy) / 256
	return near * near
}

// cover adds a glimpse, or with a count of -1 takes it away, and returns the change in the worth of what is covered.
func (t *tiling) cover(corner [2]int, count int) (gain int64) {
	for y := kernel.RoundUp(corner[1], t.unit); y < corner[1]+t.glimpse(); y += t.unit {
		for x := kernel.RoundUp(corner[0], t.unit); x < corner[0]+t.glimpse(); x += t.unit {
			covers := &t.covers[y*t.image[0]+x]
			if *covers += count; *covers == max(count, 0) {
				gain += int64(count) * t.worth(x, y)
			}
		}
	}
	return gain
}

// move shifts some glimpses, and returns the gain.
func (t *tiling) move(first, count int, by [2]int) (gain int64) {
	for i := first; i < first+count; i++ {
		to := [2]int{t.corners[i][0] + by[0], t.corners[i][1] + by[1]}
		gain += t.cover(t.corners[i], -1) + t.cover(to, 1)
		t.corners[i] = to
	}
	return gain
}

// allows reports whether a move leaves the glimpses inside the image, and those of each frame within its size.
func (t *tiling) allows(first, count int, by [2]int) bool {
	corners := slices.Clone(t.corners)
	for axis, size := range t.image {
		for i := first; i < first+count; i++ {
			if corners[i][axis] += by[axis]; corners[i][axis] < 0 || corners[i][axis]+t.glimpse() > size {
				return false
			}
		}
		for level, l := range t.levels {
			span := t.span(level)
			if lo, hi := t.extent(corners[first/span*span:][:span], axis); hi-lo > l.Size {
				return false
			}
		}
	}
	return true
}

// extent returns the pixels, from lo up to hi, that some glimpses reach over along an axis.
func (t *tiling) extent(corners [][2]int, axis int) (lo, hi int) {
	lo = t.image[axis]
	for _, c := range corners {
		lo, hi = min(lo, c[axis]), max(hi, c[axis]+t.glimpse())
	}
	return lo, hi
}

// locate writes the location, in its parent's frame, of the step with the given index among those of its level.
func (t *tiling) locate(location []float32, level, index int) {
	for axis, parent := range t.image {
		corner := 0
		for i, l := range t.levels[:level+1] {
			span := t.span(i)
			lo, hi := t.extent(t.corners[index*t.span(level)/span*span:][:span], axis)
			inside := max(0, min(parent-l.Size, (lo+hi-l.Size)/2-corner))
			location[axis] = float32(2*inside+l.Size)/float32(parent) - 1
			corner, parent = corner+inside, l.Size
		}
	}
}
