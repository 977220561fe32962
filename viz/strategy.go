package viz

import (
	"cmp"
	"image"
	"slices"

	"github.com/x/apcn/glimpse"
)

// Strategy draws a parse over time (figure 5 of the APCN paper), with a column
// for each glimpse. The rows show where the model looks, the glimpse inside its
// frame, the predicted and the actual glimpse, all that was seen so far, and
// the reconstruction. A row that the tree has nothing for is left out.
func Strategy(tree *glimpse.Tree) (image.Image, error) {
	p, err := newParse("tree", tree)
	if err != nil {
		return nil, err
	}
	v := p.view(mediumSide)
	width := v.rect(v.window).Dx()
	labels, groups := append([]string{""}, stepLabels[:]...), [][][]block{}
	for i, n := range p.glimpses {
		if i == 0 || n.top() != p.glimpses[i-1].top() {
			groups = append(groups, nil)
		}
		cells := p.step(i, mediumSide)
		column := append([]block{small.badge(n.name(), width, n.color)}, cells[:]...)
		groups[len(groups)-1] = append(groups[len(groups)-1], column)
	}
	if p.hasFinal() {
		cells := p.final(mediumSide)
		groups = append(groups, [][]block{append([]block{small.badge("Final", width, faint)}, cells[:]...)})
	}
	note := "Time runs from left to right. "
	if p.nested {
		note += "The number of a glimpse (thick box) is that of its frame (thin box), and then its turn in it. "
	}
	return page(p.title("How the model reads the image, step by step"), bands(labels, groups),
		note+unseenNote, glossary(p), invalidNote(p.invalid)), nil
}

// The pictures that describe one step of a parse.
const (
	whereCell = iota
	insideCell
	predictedCell
	seenCell
	soFarCell
	reconstructionCell
	stepCells
)

var stepLabels = [stepCells]string{
	whereCell:          "Where it looks",
	insideCell:         "Inside the frame",
	predictedCell:      "What it expects",
	seenCell:           "What it sees",
	soFarCell:          "All seen so far",
	reconstructionCell: "Its reconstruction",
}

// step draws the state of the parse at glimpse i.
func (p *parse) step(i, side int) (cells [stepCells]block) {
	n, v := p.glimpses[i], p.view(side)
	where := v.show(p.Image)
	for frame := n.parent; frame != nil; frame = frame.parent {
		where.outline(frame.Box, 1, n.color)
	}
	cells[whereCell] = where.outline(n.Box, 2, n.color).block
	if n.parent != nil {
		cells[insideCell] = p.zoom(n.parent, side*3/4).outline(n.parent.Box, 1, n.color).outline(n.Box, 2, n.color).block
	}
	cells[predictedCell] = tile(n.Predicted, side*3/5, n.color)
	cells[seenCell] = tile(p.seen(n), side*3/5, n.color)
	cells[soFarCell] = mosaic(v, p.glimpses[:i+1], p.seen)
	cells[reconstructionCell] = v.picture(n.Reconstruction)
	return cells
}

// hasFinal reports whether the final reconstruction is one that the last glimpse does not show.
func (p *parse) hasFinal() bool {
	last := p.glimpses[len(p.glimpses)-1].Reconstruction
	return p.Reconstruction != nil && (last == nil || !slices.Equal(last.Pixels, p.Reconstruction.Pixels))
}

// final draws the state of the parse when it is over.
func (p *parse) final(side int) (cells [stepCells]block) {
	v := p.view(side)
	cells[whereCell] = v.show(p.Image).boxes(p.roots...).block
	cells[soFarCell] = mosaic(v, p.glimpses, p.seen)
	cells[reconstructionCell] = v.picture(cmp.Or(p.Reconstruction, p.glimpses[len(p.glimpses)-1].Reconstruction))
	return cells
}
