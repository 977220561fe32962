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

// place gives every output its memory, and returns the size of a worker's scratch.
func place(stages []*stage) (scratch int) {
	var arena layout
	var values []*Value
	for now, st := range stages {
		for _, c := range st.chains {
			var tile layout
			own := 0
			for i, s := range c.steps {
				own = max(own, s.Scratch)
				for _, v := range s.out {
					lastStage, lastStep := now, i
					for _, reader := range v.readers {
						lastStage = max(lastStage, len(stages)-1-reader.stage)
						lastStep = max(lastStep, slices.Index(c.steps, reader))
					}
					if v.kept {
						lastStage = len(stages)
					}
					if v.local = lastStage == now && !s.Scatter; v.local {
						v.offset = tile.take(v.size/c.rows*c.tileRows(), i, lastStep)
					} else {
						v.offset, values = arena.take(v.size, now, lastStage), append(values, v)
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
