package apcn

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"gorgonia.org/gorgonia"

	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/internal/model"
)

// Parse returns the tree of frames and glimpses through which the model sees an image of any size.
// The tree marshals to JSON, and package viz draws it.
func (m *Model) Parse(img image.Image) (*glimpse.Tree, error) {
	trees, err := m.parse(request{}, img)
	return trees[0], err
}

// ParseAll returns the parse of every image of a set.
func (m *Model) ParseAll(ctx context.Context, set *datasets.Set) (trees []*glimpse.Tree, err error) {
	if err := model.CheckData(set, m.config.Input.Shape, nil); err != nil {
		return nil, fmt.Errorf("apcn: %w", err)
	}
	err = model.EachBatch(ctx, set, func(b *datasets.Batch, first int) error {
		more, err := m.trees(request{}, b, first)
		if err == nil {
			trees = append(trees, more...)
		}
		return err
	})
	return trees, err
}

// Complete is [Model.Parse] with the image taken away after the given number of top-level steps:
// the prediction errors are zero from then on, and the model imagines the remaining parts.
// With 0, it sees only the initial glimpse. This is the paper's figure 9.
func (m *Model) Complete(img image.Image, seen int) (*glimpse.Tree, error) {
	trees, err := m.parse(request{imagine: true, seen: seen}, img)
	return trees[0], err
}

// Swap parses two images for the given number of top-level steps, exchanges their top-level vectors and any canvases,
// and lets each parse imagine the remaining parts from the other's. This is the paper's figure 10.
func (m *Model) Swap(a, b image.Image, seen int) (fromA, fromB *glimpse.Tree, err error) {
	trees, err := m.parse(request{imagine: true, swap: true, seen: seen}, a, b)
	return trees[0], trees[1], err
}

// parse returns a tree for each image, or as many nils and an error.
func (m *Model) parse(r request, images ...image.Image) ([]*glimpse.Tree, error) {
	trees, size := make([]*glimpse.Tree, len(images)), m.config.Input.Shape.Size()
	if r.imagine && m.config.Baseline != nil {
		return trees, errors.New("apcn: the random baseline predicts no glimpses, so it cannot imagine any")
	}
	if r.imagine && (r.seen < 0 || r.seen >= m.config.Network.Levels[0].Steps) {
		return trees, fmt.Errorf("apcn: seen is %d, want 0 to %d of the top level's steps", r.seen, m.config.Network.Levels[0].Steps-1)
	}
	b := datasets.Batch{Size: len(images), Images: make([]float32, len(images)*size)}
	for i, img := range images {
		if err := m.config.Input.Apply(b.Images[i*size:][:size], img); err != nil {
			return trees, fmt.Errorf("apcn: %w", err)
		}
	}
	parsed, err := m.trees(r, &b, 0)
	if err != nil {
		return trees, err
	}
	return parsed, nil
}

// shown returns the nodes of a trace that a tree is made from.
func shown(trace build.Trace) (nodes gorgonia.Nodes) {
	for _, step := range append(slices.Concat(trace.Levels()...), trace.First) {
		if step != nil {
			nodes = append(nodes, step.Location, step.Frame.Centre, step.Frame.Pixels)
			if step.Predicted != nil && len(step.Parts) == 0 {
				nodes = append(nodes, step.Predicted)
			}
		}
	}
	return nodes
}

// trees returns the parses of a batch.
func (m *Model) trees(r request, b *datasets.Batch, step int) ([]*glimpse.Tree, error) {
	trees := make([]*glimpse.Tree, b.Size)
	r.tree = true
	err := m.read(r, b, step, func(g *reader, row, image int) {
		at := sample{g, row, g.Images.Node.Shape()}
		if trees[image] == nil {
			trees[image] = &glimpse.Tree{Image: at.patch(g.Images.Node, at.image)}
		}
		at.grow(trees[image], m.config.Classes)
	})
	return trees, err
}

// sample reads the values of one image of a batch.
type sample struct {
	*reader
	index int
	image []int // (B, H, W, C)
}

// grow adds to a tree what the graph holds of it.
func (s sample) grow(tree *glimpse.Tree, classes []string) {
	if s.trace.First != nil {
		tree.First = s.part(s.trace.First, false)
	}
	for t, step := range s.trace.Steps {
		tree.Parts = append(tree.Parts, s.part(step, s.imagine && t >= s.seen))
	}
	if s.answer != nil && len(classes) > 0 {
		probabilities := s.row(s.answer)
		best := model.Best(probabilities)
		tree.Class, tree.Probability = classes[best], probabilities[best]
	} else {
		tree.Reconstruction = s.patch(s.answer, s.image)
	}
}

func (s sample) row(n *gorgonia.Node) []float32 { return s.reader.row(n, s.index) }

// look returns what a step saw or predicted. Of a glimpse with several scales, that is the first.
func (s sample) look(n *gorgonia.Node, shape []int) *glimpse.Patch {
	p := s.patch(n, shape)
	if channels := s.image[3]; p != nil && p.Channels > channels {
		var first []float32
		for pixel := range slices.Chunk(p.Pixels, p.Channels) {
			first = append(first, pixel[:channels]...)
		}
		p.Pixels, p.Channels = first, channels
	}
	return p
}

func (s sample) patch(n *gorgonia.Node, shape []int) *glimpse.Patch {
	if n == nil {
		return nil
	}
	return &glimpse.Patch{Height: shape[1], Width: shape[2], Channels: shape[3], Pixels: slices.Clone(s.row(n))}
}

func (s sample) part(step *build.Step, imagined bool) *glimpse.Part {
	centre, shape := s.row(step.Frame.Centre), step.Frame.Pixels.Shape()
	p := &glimpse.Part{
		Location:       [2]float32(s.row(step.Location)),
		Box:            step.Frame.Box(centre[0], centre[1], s.image[1], s.image[2]),
		Reconstruction: s.patch(s.answers[step], s.image),
	}
	if !imagined {
		p.Seen = s.look(step.Frame.Pixels, shape)
	}
	if len(step.Parts) == 0 {
		p.Predicted = s.look(step.Predicted, shape)
	}
	for _, below := range step.Parts {
		p.Parts = append(p.Parts, s.part(below, imagined))
	}
	return p
}
