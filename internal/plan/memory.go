package plan

import (
	"slices"

	"github.com/x/apcn/internal/kernel"
)

// layout hands out offsets in a block of memory, reusing the lowest gap that fits.
type layout struct {
	live []span // by offset
	size int
}

type span struct{ offset, size, until int }

// take reserves size elements from the time now to the time until, both included.
func (l *layout) take(size, now, until int) (offset int) {
	l.live = slices.DeleteFunc(l.live, func(s span) bool { return s.until < now })
	size = kernel.RoundUp(size, kernel.Line)
	i := 0
	for ; i < len(l.live) && l.live[i].offset-offset < size; i++ {
		offset = l.live[i].offset + l.live[i].size
	}
	l.live = slices.Insert(l.live, i, span{offset, size, until})
	l.size = max(l.size, offset+size)
	return offset
}

// inherit lets outputs take over the memory of values that the chain has done with, which is in cache.
// A step that overwrites its operand also has the step before it, often a product, write straight to the
// final place, and meet the cache misses while it has other work to do.
func (c *chain) inherit(stages int) {
	const large = 1024 // in a row: smaller values share the first of the worker's scratch well enough
	ends := map[int][]*Value{}
	var done []*Value
	for i, s := range c.steps {
		out := s.out[0]
		fits := func(v *Value) bool { return v.size == out.size && v.heir == nil && !s.Scatter }
		operands := s.In[:min(s.InPlace, len(s.In))]
		if k := slices.IndexFunc(operands, func(v *Value) bool { return fits(v) && slices.Contains(ends[i], v) && v.private() }); k >= 0 {
			operands[k].heir = out
		} else if k := slices.IndexFunc(done, fits); k >= 0 && out.size >= large*c.rows {
			done[k].heir = out
		}
		for _, v := range s.out {
			if lastStage, lastStep := c.lifetime(v, stages); lastStage == stages-1-s.stage && !s.Scatter {
				ends[lastStep] = append(ends[lastStep], v)
			}
		}
		done = slices.Insert(done, 0, ends[i]...)
	}
}

// place gives every output its memory, and returns the size of a worker's scratch.
func place(stages []*stage) (scratch int) {
	var arena layout
	var values []*Value
	placed := map[*Value]bool{}
	for now, st := range stages {
		for _, c := range st.chains {
			c.inherit(len(stages))
			var tile layout
			own := 0
			for i, s := range c.steps {
				own = max(own, s.Scratch)
				for _, v := range s.out {
					last := v
					for last.heir != nil {
						last = last.heir
					}
					if !placed[last] {
						placed[last] = true
						lastStage, lastStep := c.lifetime(last, len(stages))
						if last.local = lastStage == now && !s.Scatter; last.local {
							last.offset = tile.take(v.size/c.rows*c.tileRows(), i, lastStep)
						} else {
							last.offset = arena.take(v.size, now, lastStage)
						}
					}
					if v.local, v.offset = last.local, last.offset; !v.local {
						values = append(values, v)
					}
				}
			}
			c.scratch, scratch = tile.size, max(scratch, tile.size+own)
		}
	}
	memory := kernel.Alloc(arena.size)
	for _, v := range values {
		v.data = memory[v.offset:][:v.size:v.size]
	}
	return scratch
}

// lifetime returns the last of the stages, and the last step of the chain, that need a value which the chain makes.
func (c *chain) lifetime(v *Value, stages int) (lastStage, lastStep int) {
	for _, s := range append(v.readers, v.step) {
		lastStage, lastStep = max(lastStage, stages-1-s.stage), max(lastStep, slices.Index(c.steps, s))
	}
	if v.kept {
		lastStage = stages
	}
	return lastStage, lastStep
}
