package apcn

import (
	"fmt"
	"slices"

	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/nn"
)

// stage is the part of a parse that a graph runs. A model that halts has a graph
// for each top-level step, which runs only on the images that still need it.
type stage int

const (
	whole   stage = iota
	opening       // the initial glimpse, and the first top-level step
	onward        // any later step
	ending        // the answer
)

func (m *Model) halts() bool {
	canvas := m.config.Network.Canvas
	return m.config.Baseline == nil && canvas != nil && canvas.Halt > 0
}

// takeOver returns a memory like m that is made of inputs.
func (g *reader) takeOver(m build.Memory) build.Memory {
	for i, n := range m.Nodes() {
		input := g.Scope.Input(fmt.Sprint("memory", i), (*n).Shape()...)
		g.memory, *n = append(g.memory, input), input.Node
	}
	return m
}

// relay is a batch on its way through the stages.
type relay struct {
	*Model
	request
	images *datasets.Batch
	use    func(g *reader, row, image int)
	memory *[][]float32 // for each node of a memory, its rows for all the images
}

func (m *Model) readInStages(r request, b *datasets.Batch, use func(g *reader, row, image int)) error {
	return m.memories.With(b.Size, func(int) (*[][]float32, error) { return new([][]float32), nil }, func(memory *[][]float32) error {
		all := make([]int, b.Size)
		for i := range all {
			all[i] = i
		}
		pass := relay{m, r, b, use, memory}
		going, err := pass.run(opening, all)
		for step := 1; err == nil && step < m.config.Network.Levels[0].Steps; step++ {
			going, err = pass.run(onward, going)
		}
		if err == nil {
			_, err = pass.run(ending, all)
		}
		return err
	})
}

// run takes some images through one stage, and returns those whose parse goes on.
// It uses only a few batch sizes, since each needs a graph.
func (r relay) run(at stage, images []int) (going []int, err error) {
	sizes := []int{128, 64, 32, 16, 4, 1}
	for r.stage = at; len(images) > 0 && err == nil; images = images[min(r.batch, len(images)):] {
		r.batch = sizes[slices.IndexFunc(sizes, func(size int) bool { return 4*len(images) >= 3*size })]
		err = r.readers.With(r.request, r.newReader, func(g *reader) error {
			rows := images[:min(r.batch, len(images))]
			for i, image := range rows {
				r.feed(g, i, image)
			}
			if err := g.Machine.RunAll(); err != nil {
				return err
			}
			for i, image := range rows {
				if r.use(g, i, image); at != ending && r.remember(g, i, image) {
					going = append(going, image)
				}
			}
			return nil
		})
	}
	return going, err
}

// feed puts an image and its memory in row i of a graph's inputs.
func (r relay) feed(g *reader, i, image int) {
	if g.stage != ending {
		copy(row(g.Images.Data, g.batch, i), row(r.images.Images, r.images.Size, image))
	}
	for k, input := range g.memory {
		if g.stage != ending || input.Node == g.trace.Last.Picture { // an answer needs no more
			copy(row(input.Data, g.batch, i), row((*r.memory)[k], r.images.Size, image))
		}
	}
}

// remember keeps the memory of the image in row i of a graph that has run, and reports whether its parse goes on.
func (r relay) remember(g *reader, i, image int) bool {
	for k, n := range g.trace.Last.Nodes() {
		if k == len(*r.memory) {
			*r.memory = append(*r.memory, make([]float32, len(nn.Floats(*n))/g.batch*r.images.Size))
		}
		copy(row((*r.memory)[k], r.images.Size, image), g.row(*n, i))
	}
	return g.row(g.trace.Unfinished, i)[0] > 0
}
