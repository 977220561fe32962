package plan

import (
	"slices"

	"github.com/x/apcn/internal/kernel"
)

const (
	// worthSharing is the cost below which work is done sooner than it is handed to another core.
	worthSharing = 10000
	// tileSize is about the number of elements of its widest value that a chain takes at a time.
	tileSize = 4096
)

// chain is a run of steps that a worker takes a tile of rows through.
type chain struct {
	steps      []*step
	rows, cost int
	tiles      int
	scratch    int // the offset of the steps' own scratch, after the local values
}

func (c *chain) tileRows() int { return (c.rows + c.tiles - 1) / c.tiles }

// tile is a task: some rows of a chain.
type tile struct {
	chain  *chain
	lo, hi int
}

// stage is a set of chains that do not depend on each other.
type stage struct {
	chains []*chain
	tiles  []tile
	job    *kernel.Job
}

// alike reports whether a and b can be cut into the same tiles.
func alike(a, b *step) bool {
	clash := a.Bulky && !b.Bulky && b.Grain > 1 || b.Bulky && !a.Bulky && a.Grain > 1
	return a.Rows == b.Rows && !clash
}

// follows reports whether reader needs only those rows of v that it is computing itself.
func follows(v *Value, reader *step) bool {
	return alike(v.step, reader) && (reader.Rows == 1 || !v.step.Scatter && !slices.Contains(reader.Shared, v))
}

// root returns the step that stands for the chain of s.
func (s *step) root() *step {
	for s.link != nil {
		if s.link.link != nil {
			s.link = s.link.link
		}
		s = s.link
	}
	return s
}

func link(a, b *step) {
	if a, b := a.root(), b.root(); a != b {
		b.link = a
	}
}

// stagesOf puts each step as late as its readers allow, so that values are made just before
// their use, and links the steps of a stage that pass rows on or read the same ones.
func stagesOf(steps []*step) []*stage {
	var stages []*stage
	for _, s := range slices.Backward(steps) {
		for _, v := range s.out {
			for _, reader := range v.readers {
				if follows(v, reader) {
					s.stage = max(s.stage, reader.stage)
				} else {
					s.stage = max(s.stage, reader.stage+1)
				}
			}
		}
		for len(stages) <= s.stage {
			stages = append(stages, &stage{})
		}
	}
	for _, s := range steps {
		for i, v := range s.operands() {
			if v.step != nil && v.step.stage == s.stage {
				link(v.step, s)
			}
			for _, other := range v.readers {
				if i < len(s.In) && other.stage == s.stage && alike(s, other) && slices.Contains(other.In, v) {
					link(other, s)
					break
				}
			}
		}
	}
	chains := map[*step]*chain{}
	for _, s := range steps {
		c := chains[s.root()]
		if c == nil {
			c = &chain{rows: s.Rows}
			chains[s.root()] = c
			stages[s.stage].chains = append(stages[s.stage].chains, c)
		}
		c.steps, c.cost = append(c.steps, s), c.cost+s.Cost
	}
	slices.Reverse(stages)
	return stages
}

// cut chooses the number of tiles: as many as keep the chain's steps efficient, in equal shares for the workers.
func (c *chain) cut(workers int) {
	grain, widest := 1, 1
	for _, s := range c.steps {
		grain = max(grain, s.Grain)
		for _, v := range slices.Concat(s.In, s.out) {
			widest = max(widest, v.size/c.rows)
		}
	}
	grain = max(grain, tileSize/widest)
	workers = min(workers, 1+c.cost/worthSharing)
	c.tiles = min(c.rows, kernel.RoundUp(max(1, c.rows/grain), workers))
}

// deal shares the stage's tiles out, and returns how many each worker got. The same rows
// go to the same worker in every stage, and a chain of one tile to whoever has least.
func (st *stage) deal(workers int) []int {
	cost := 0
	for _, c := range st.chains {
		cost += c.cost
	}
	workers = min(workers, 1+cost/worthSharing)
	slices.SortStableFunc(st.chains, func(a, b *chain) int { return b.cost - a.cost })
	hands, loads := make([][]tile, workers), make([]int, workers)
	for _, c := range st.chains {
		c.cut(workers)
		for i := range c.tiles {
			w := i * workers / c.tiles
			if c.tiles < workers {
				w = slices.Index(loads, slices.Min(loads))
			}
			hands[w] = append(hands[w], tile{c, i * c.rows / c.tiles, (i + 1) * c.rows / c.tiles})
			loads[w] += 1 + c.cost/c.tiles
		}
	}
	var counts []int
	for _, hand := range hands {
		if len(hand) > 0 {
			st.tiles, counts = append(st.tiles, hand...), append(counts, len(hand))
		}
	}
	return counts
}
