package viz

import (
	"image"
	"slices"
	"strconv"

	"github.com/x/apcn/glimpse"
)

// Gallery draws several parses, one in a row (figure 11 of the APCN paper): the
// input, where the model looked, the glimpses put in place, the predicted
// glimpses put in place (figure 9), the reconstruction and a classifier's
// answer. The labels name the rows, and may be nil. A column that no tree has
// anything for is left out.
func Gallery(trees []*glimpse.Tree, labels []string) (image.Image, error) {
	parses, err := newParses(trees, labels)
	if err != nil {
		return nil, err
	}
	titles := []string{"Input", "Where it looks"}
	nodes := map[glimpse.Box][]*node{} // images of one size get one margin, and so line up
	frames := 0
	for _, p := range parses {
		size := bounds(p.Image)
		nodes[size] = append(nodes[size], p.nodes...)
		// Large images leave no room for a column for each frame.
		if side := p.view(mediumSide).rect(size).Dx(); p.nested && (len(p.Parts)+6)*side <= pageWidth {
			frames = max(frames, len(p.Parts))
		}
	}
	for i := range frames {
		titles = append(titles, "Seen in frame "+strconv.Itoa(i+1))
	}
	titles = append(titles, "All it sees", "What it expects", "Reconstruction", "Answer")

	rows := make([][]block, len(parses))
	for i, p := range parses {
		v := newView(bounds(p.Image), mediumSide+16).around(nodes[bounds(p.Image)])
		rows[i] = []block{v.picture(p.Image), v.show(p.Image).boxes(p.roots...).block}
		for f := range frames {
			inside := slices.DeleteFunc(slices.Clone(p.glimpses), func(n *node) bool {
				return n.parent == nil || n.top().number != strconv.Itoa(f+1)
			})
			rows[i] = append(rows[i], mosaic(v, inside, p.seen))
		}
		rows[i] = append(rows[i], mosaic(v, p.glimpses, p.seen), mosaic(v, p.glimpses, predicted),
			v.picture(p.Reconstruction), body.wrap(p.answer(), 140, centred))
	}
	return page("What the model sees of each image", labelled(labels, titles, rows),
		"Glimpses are drawn where they were taken. "+unseenNote, glossary(parses...), invalidNote(anyInvalid(parses))), nil
}
