package datasets

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/x/apcn/prep"
)

// Clutter describes a harder task made from a set: each image lies somewhere on a larger ground, among scraps of
// other images. Clutter{Side: 60, Scraps: 4, Scrap: 8} of MNIST is the cluttered MNIST of Mnih and others (2014).
type Clutter struct {
	// Side is that of the square ground, in pixels.
	Side int
	// Scraps is the number of squares of Scrap pixels, each cut from anywhere in a random image and added anywhere.
	Scraps, Scrap int
	// Copies is how many arrangements are made of each image. Zero means 1. [Set.Split] keeps them on one side.
	Copies int
	// Seed decides the arrangements.
	Seed uint64
}

// Of returns the cluttered images of a set, with their labels: first one arrangement of each, then a second, and so on.
// An image that the set repeats, as [Set.Balanced] does, has its arrangements repeated.
func (c Clutter) Of(set *Set) (*Set, error) {
	if set == nil || set.Len() == 0 {
		return nil, errors.New("datasets: Clutter: the set is nil or empty")
	}
	if set.originals > 0 && set.originals < len(set.pixels)/set.Shape().Size() {
		return nil, errors.New("datasets: Clutter: the set has Copies already, which Split could then no longer keep together")
	}
	from := set.Shape()
	spec := prep.Spec{Shape: prep.Shape{Height: c.Side, Width: c.Side, Channels: from.Channels}, Kind: prep.Photo}
	if c.Side < max(from.Height, from.Width) || min(c.Scraps, c.Scrap, c.Copies) < 0 || c.Scrap > min(from.Height, from.Width) {
		return nil, fmt.Errorf("datasets: Clutter is %+v, want a Side that holds images of shape %v, a Scrap that they hold, and no negative number", c, from)
	}
	if c.Scraps > 0 && c.Scrap == 0 {
		return nil, fmt.Errorf("datasets: Clutter has %d Scraps, but Scrap, their side, is 0", c.Scraps)
	}
	if err := spec.Validate(); err != nil {
		return nil, fmt.Errorf("datasets: Clutter: %w", err)
	}
	const limit = 1 << 34
	size, copies := spec.Shape.Size(), max(1, c.Copies)
	if float64(size)*float64(copies)*float64(set.Len()) > limit {
		return nil, fmt.Errorf("datasets: Clutter is %+v, which makes more than the limit of %d bytes from %d images", c, int64(limit), set.Len())
	}
	random := rand.New(rand.NewPCG(c.Seed, 0)) //nolint:gosec // an arrangement, not a secret
	// add adds a block from anywhere in an image to anywhere on the ground.
	add := func(ground, image []uint8, height, width int) {
		image = image[(random.IntN(from.Height-height+1)*from.Width+random.IntN(from.Width-width+1))*from.Channels:]
		ground = ground[(random.IntN(c.Side-height+1)*c.Side+random.IntN(c.Side-width+1))*from.Channels:]
		for y := range height {
			row := ground[y*c.Side*from.Channels:]
			for x, ink := range image[y*from.Width*from.Channels:][:width*from.Channels] {
				row[x] += min(ink, 255-row[x])
			}
		}
	}
	originals, places := set.distinct()
	pixels := make([]uint8, size*copies*originals.Len())
	var labels []int
	for i := range copies * originals.Len() {
		add(pixels[i*size:], originals.bytes(i%originals.Len()), from.Height, from.Width)
		for range c.Scraps {
			add(pixels[i*size:], set.bytes(random.IntN(set.Len())), c.Scrap, c.Scrap)
		}
		if label := originals.Label(i % originals.Len()); label >= 0 {
			labels = append(labels, label)
		}
	}
	cluttered, err := New(spec, pixels, labels, set.Classes())
	if err != nil {
		return nil, err
	}
	cluttered.originals, cluttered.rows = originals.Len(), make([]int, copies*set.Len())
	for i := range cluttered.rows {
		cluttered.rows[i] = i/set.Len()*originals.Len() + places[set.rows[i%set.Len()]]
	}
	return cluttered, nil
}

// distinct returns the set without its repeats, and the index there of each row.
func (s *Set) distinct() (once *Set, places map[int]int) {
	once, places = s.view(nil), map[int]int{}
	for _, row := range s.rows {
		if _, seen := places[row]; !seen {
			places[row], once.rows = len(once.rows), append(once.rows, row)
		}
	}
	return once, places
}
