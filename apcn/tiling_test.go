package apcn

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// looks returns levels from pairs of Steps and Size.
func looks(pairs ...int) (levels []Level) {
	for pair := range slices.Chunk(pairs, 2) {
		levels = append(levels, Level{Steps: pair[0], Size: pair[1]})
	}
	return levels
}

func TestLocationsStayInTheirFramesAndComposeToTheTiling(t *testing.T) {
	for _, c := range []struct {
		image  [2]int
		levels []Level
	}{
		{[2]int{28, 28}, looks(3, 14, 3, 7)},
		{[2]int{1, 1}, looks(3, 1, 3, 1)},
		{[2]int{9, 9}, looks(1, 4)},
		{[2]int{9, 6}, looks(2, 6, 3, 6)}, // looks as large as their frames
		{[2]int{7, 40}, looks(5, 3)},
		{[2]int{31, 20}, looks(2, 15, 3, 8, 2, 3)},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			tiles := newTiling(c.levels, c.image, false)
			require.Len(t, tiles.corners, Network{Levels: c.levels}.Glimpses())
			for glimpse, want := range tiles.corners {
				for axis, parent := range c.image {
					corner := 0.0
					for level, l := range c.levels {
						var location [2]float32
						tiles.locate(location[:], level, glimpse/tiles.span(level))
						inside := (float64(location[axis]+1)*float64(parent) - float64(l.Size)) / 2
						room := float64(parent - l.Size)
						require.InDelta(t, room/2, inside, room/2+1e-4, "level %d of glimpse %d is inside its frame", level, glimpse)
						corner, parent = corner+inside, l.Size
					}
					require.InDelta(t, want[axis], corner, 1e-4, "glimpse %d", glimpse)
				}
			}
		})
	}
}

func TestThePapersGlimpsesHardlyOverlap(t *testing.T) {
	for _, c := range []struct {
		side   int
		levels []Level
	}{{28, looks(3, 14, 3, 7)}, {28, looks(9, 7)}, {32, looks(4, 14, 3, 7)}, {32, looks(12, 7)}, {512, looks(4, 224, 3, 112)}} {
		corners, seen := newTiling(c.levels, [2]int{c.side, c.side}, false).corners, map[[2]int]bool{}
		size := c.levels[len(c.levels)-1].Size
		for _, corner := range corners {
			for i := range size * size {
				seen[[2]int{corner[0] + i%size, corner[1] + i/size}] = true
			}
		}
		require.Greater(t, float64(len(seen))/float64(size*size*len(corners)), map[bool]float64{true: 0.95, false: 0.85}[size == 7], "%v: the share of looked-at pixels that differ", c)
	}
}
