package viz

import (
	"fmt"
	"image"

	"github.com/x/apcn/glimpse"
)

// Hierarchy draws a parse as a tree (figure 6 of the APCN paper): the image at
// the root, frames below it and glimpses at the leaves. Beside the image and
// each frame is a map of where its parts lie in it.
func Hierarchy(tree *glimpse.Tree) (image.Image, error) {
	p, err := newParse("tree", tree)
	if err != nil {
		return nil, err
	}
	root := whole(p.view(140).show(p.Image), p.roots)
	root = above(4, centred, small.badge("Image", root.size.X, faint), root)
	return page(p.title("The parts that the model finds, and where"), p.branch(root, p.roots, pageWidth),
		"Each picture is cut from its parent above. Numbers give the order in time. (x, y) is a part's centre in its parent, "+
			"from (-1, -1) at the top left to (1, 1) at the bottom right. The white maps plot those centres.",
		glossary(p), invalidNote(p.invalid)), nil
}

// whole shows a picture with its parts' boxes, beside a map of their locations.
func whole(picture *panel, parts []*node) block {
	r := picture.rect(picture.subject)
	square := glimpse.Box{Left: -1, Top: -1, Width: 2, Height: 2}
	side := min(max(r.Dx(), r.Dy()), largeSide)
	plan := view{square, square, float64(side) / 2}.blank(paper)
	plan.fill(image.Rect(side/2, 0, side/2+1, side), faint)
	plan.fill(image.Rect(0, side/2, side, side/2+1), faint)
	plan.outline(square, 1, rule)
	for _, n := range parts {
		plan.mark(n.marker(), n.Location[0], n.Location[1])
	}
	return beside(4, centred, picture.boxes(parts...).block, plan.block)
}

// marker is a dot with the node's number in it.
func (n *node) marker() block {
	return over(disc(19, paper), disc(17, n.color), numeral.on(n.color).line(n.number))
}

func (p *parse) subtree(n *node, width int) block {
	picture := tile(p.seen(n), smallSide, n.color)
	if len(n.children) > 0 {
		picture = whole(p.zoom(n, mediumSide), n.children)
	}
	place := small.line(fmt.Sprintf("(%.2f, %.2f)", n.Location[0], n.Location[1]))
	head := above(3, centred, small.badge(n.name(), max(picture.size.X, 78), n.color), place, picture)
	return p.branch(head, n.children, width)
}

// branch hangs the subtrees of nodes under head. Those that do not fit in the
// width go on further lines, which a trunk down the left side joins.
func (p *parse) branch(head block, nodes []*node, width int) block {
	if len(nodes) == 0 {
		return head
	}
	const drop, indent = 12, 16
	spacing := gap
	subtrees := make([]block, len(nodes))
	for i, n := range nodes {
		subtrees[i] = p.subtree(n, width-indent)
		if len(n.children) > 0 {
			spacing = 3 * gap
		}
	}
	lines := flow(width, spacing, subtrees)
	wrapped := len(lines) > 1

	first := beside(spacing, leading, lines[0]...).size.X
	left := max(0, head.size.X-first) / 2
	if wrapped {
		left += indent
	}
	stem, y := left+first/2, head.size.Y+3+drop
	var b block
	b.add(head, stem-head.size.X/2, 0)
	b.add(solid(1, drop, muted), stem, y-drop)
	trunk := y
	for i, line := range lines {
		x := left
		from, to := x+line[0].size.X/2, 0
		for _, s := range line {
			to = x + s.size.X/2
			b.add(solid(1, drop, muted), to, y)
			b.add(s, x, y+drop)
			x += s.size.X + spacing
		}
		if i == 0 {
			from, to = min(from, stem), max(to, stem)
		}
		if wrapped {
			from = 0
			b.add(solid(1, y-trunk+1, muted), 0, trunk)
		}
		b.add(solid(to-from+1, 1, muted), from, y)
		y = b.size.Y + 2*drop
	}
	return b
}
