package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strconv"

	"github.com/x/apcn/glimpse"
)

// maxDepth is far beyond any model, and stops a tree that contains itself.
const maxDepth = 32

// A node is a part with the name and colour that it has in every figure.
type node struct {
	*glimpse.Part
	path     string // "2.3" is the third step inside the second frame
	number   string // the last element of path
	color    color.RGBA
	parent   *node // nil at the top level
	children []*node
}

func (n *node) name() string {
	switch {
	case n.path == "":
		return "First glimpse"
	case len(n.children) > 0:
		return "Frame " + n.path
	}
	return "Glimpse " + n.path
}

// top returns the top-level part that n is, or lies in.
func (n *node) top() *node {
	for n.parent != nil {
		n = n.parent
	}
	return n
}

// A parse is a tree that has been checked and named.
type parse struct {
	*glimpse.Tree
	roots    []*node // the first glimpse, if any, and the top level
	nodes    []*node // all, each before its children
	glimpses []*node // the first glimpse, if any, and the leaves
	nested   bool    // some part is a frame
	invalid  bool    // some number is not finite
}

// newParse checks t, which errors call by the given name.
func newParse(name string, t *glimpse.Tree) (*parse, error) {
	if t == nil {
		return nil, fmt.Errorf("viz: %s is nil", name)
	}
	p := &parse{Tree: t}
	if err := p.read(); err != nil {
		return nil, fmt.Errorf("viz: %s%w", name, err)
	}
	return p, nil
}

// newParses checks trees, and that labels, unless nil, has one entry for each.
func newParses(trees []*glimpse.Tree, labels []string) ([]*parse, error) {
	if len(trees) == 0 {
		return nil, errors.New("viz: trees is empty")
	}
	if err := checkLabels("labels", labels, len(trees), "trees"); err != nil {
		return nil, err
	}
	parses := make([]*parse, len(trees))
	for i, t := range trees {
		var err error
		if parses[i], err = newParse(fmt.Sprintf("trees[%d]", i), t); err != nil {
			return nil, err
		}
	}
	return parses, nil
}

// read's errors start with the path to the faulty field, such as ".Parts[1].Box".
func (p *parse) read() error {
	if p.Image == nil {
		return errors.New(".Image is nil")
	}
	if len(p.Parts) == 0 && p.First == nil {
		return errors.New(".Parts is empty")
	}
	if err := cmp.Or(p.readPatch("Image", p.Image), p.readPatch("Reconstruction", p.Reconstruction)); err != nil {
		return err
	}
	if p.First != nil {
		if len(p.First.Parts) > 0 {
			return errors.New(".First has parts of its own, want a glimpse")
		}
		p.roots = []*node{{Part: p.First, color: purple}}
		if err := p.readNode(p.roots[0], 1); err != nil {
			return fmt.Errorf(".First%w", err)
		}
	}
	top, err := p.readParts(p.Parts, nil, 1)
	p.roots = append(p.roots, top...)
	return err
}

func (p *parse) readParts(parts []*glimpse.Part, parent *node, depth int) ([]*node, error) {
	nodes := make([]*node, len(parts))
	for i, part := range parts {
		if part == nil {
			return nil, fmt.Errorf(".Parts[%d] is nil", i)
		}
		number := strconv.Itoa(i + 1)
		n := &node{Part: part, path: number, number: number, color: frameColors[i%len(frameColors)], parent: parent}
		if parent != nil {
			n.path, n.color, p.nested = parent.path+"."+number, parent.color, true
		}
		if err := p.readNode(n, depth); err != nil {
			return nil, fmt.Errorf(".Parts[%d]%w", i, err)
		}
		nodes[i] = n
	}
	return nodes, nil
}

func (p *parse) readNode(n *node, depth int) error {
	b := n.Box
	if b.Width <= 0 || b.Height <= 0 {
		return fmt.Errorf(".Box is %g wide and %g high, want both above 0", b.Width, b.Height)
	}
	err := cmp.Or(p.readPatch("Seen", n.Seen), p.readPatch("Predicted", n.Predicted), p.readPatch("Reconstruction", n.Reconstruction))
	if err != nil {
		return err
	}
	p.invalid = p.invalid || !drawable(b) || !finite(n.Location[:]...)
	p.nodes = append(p.nodes, n)
	if len(n.Parts) == 0 {
		p.glimpses = append(p.glimpses, n)
		return nil
	}
	if depth == maxDepth {
		return fmt.Errorf(".Parts lies more than %d levels deep", maxDepth)
	}
	n.children, err = p.readParts(n.Parts, n, depth+1)
	return err
}

func (p *parse) readPatch(field string, patch *glimpse.Patch) error {
	if err := checkPatch(patch); err != nil {
		return fmt.Errorf(".%s %w", field, err)
	}
	p.invalid = p.invalid || patch != nil && !finite(patch.Pixels...)
	return nil
}

// view shows the whole image, with room for the boxes that reach outside it.
func (p *parse) view(side int) view { return newView(bounds(p.Image), side).around(p.nodes) }

// seen returns the content of a node's box: what the tree records, or else a cut from
// the image. A glimpse with a prediction and no record was only imagined, and has none.
func (p *parse) seen(n *node) *glimpse.Patch {
	if n.Seen != nil || n.Predicted != nil || !drawable(n.Box) {
		return n.Seen
	}
	b, img := n.Box, p.Image
	cut := &glimpse.Patch{
		Height:   int(min(max(b.Height+0.5, 1), nativeSide)),
		Width:    int(min(max(b.Width+0.5, 1), nativeSide)),
		Channels: img.Channels,
	}
	cut.Pixels = make([]float32, cut.Height*cut.Width*cut.Channels)
	for i := range cut.Height * cut.Width {
		x := b.Left + (float32(i%cut.Width)+0.5)/float32(cut.Width)*b.Width
		y := b.Top + (float32(i/cut.Width)+0.5)/float32(cut.Height)*b.Height
		if x >= 0 && y >= 0 && x < float32(img.Width) && y < float32(img.Height) {
			copy(cut.Pixels[i*cut.Channels:][:cut.Channels], img.Pixels[(int(y)*img.Width+int(x))*img.Channels:])
		}
	}
	return cut
}

func predicted(n *node) *glimpse.Patch { return n.Predicted }

// mosaic puts the glimpses' patches where they were taken, on a ground that stands for the unseen.
// Their colours edge the mosaic from behind, so that no line crosses its content.
// It is absent when none of the glimpses has such a patch.
func mosaic(v view, glimpses []*node, patch func(*node) *glimpse.Patch) block {
	canvas, patches, empty := v.blank(unseen), make([]*glimpse.Patch, len(glimpses)), true
	for i, n := range glimpses {
		if patches[i] = patch(n); patches[i] != nil && drawable(n.Box) {
			canvas.fill(v.rect(n.Box).Inset(-2), n.color)
			empty = false
		}
	}
	if empty {
		return block{}
	}
	for i, n := range glimpses {
		canvas.place(patches[i], n.Box)
	}
	return canvas.block
}

// tile shows a patch alone, in a border of the colour c.
func tile(patch *glimpse.Patch, side int, c color.RGBA) block {
	if patch == nil {
		return block{}
	}
	b := newView(bounds(patch), side).picture(patch)
	return over(solid(b.size.X+4, b.size.Y+4, c), b)
}

// zoom shows the inside of a frame at about the given size, whatever its size in the image.
func (p *parse) zoom(frame *node, side int) *panel {
	if !drawable(frame.Box) {
		return newView(glimpse.Box{Width: 1, Height: 1}, side).blank(invalid)
	}
	v := newView(frame.Box, side).around(frame.children)
	return v.show(p.seen(frame))
}

// answer words a classifier's result. It is empty for any other model.
func (p *parse) answer() string {
	if p.Class == "" || p.Probability == 0 {
		return p.Class
	}
	return fmt.Sprintf("%s (%.1f%%)", p.Class, 100*p.Probability)
}

// title adds a classifier's result to the title of a figure.
func (p *parse) title(title string) string {
	if p.Class == "" {
		return title
	}
	return title + ". Its answer is " + p.answer()
}

// glossary tells a newcomer what the boxes in the parses are.
func glossary(parses ...*parse) string {
	note := "A glimpse is the small patch that the model sees in one step."
	if slices.ContainsFunc(parses, func(p *parse) bool { return p.nested }) {
		note += " A frame is a region that it picks and then explores with several glimpses, which share its colour."
	}
	if slices.ContainsFunc(parses, func(p *parse) bool { return p.First != nil }) {
		note += " Pink is the first glimpse, which starts the parse."
	}
	if slices.ContainsFunc(parses, (*parse).overhangs) {
		note += " Light grey lies outside the picture."
	}
	return note
}

// overhangs reports whether some box reaches visibly outside the image.
func (p *parse) overhangs() bool {
	v := p.view(mediumSide)
	return v.rect(v.window) != v.rect(v.subject)
}

func anyInvalid(parses []*parse) bool {
	return slices.ContainsFunc(parses, func(p *parse) bool { return p.invalid })
}

const unseenNote = "Blue-grey is what the model has not seen."
