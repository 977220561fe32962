package viz

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/x/apcn/glimpse"
)

// MeanLocations draws where the model looks in each class (figures 7 and 8 of
// the APCN paper): the centres of the top-level parts and their means, the mean
// path of the glimpses in each frame, and the parts of one example. labels[i] is
// the class of trees[i]; with nil labels all form one class. The images must have
// one shape. A step that only some trees take is averaged over those trees.
func MeanLocations(trees []*glimpse.Tree, labels []string) (image.Image, error) {
	parses, err := newParses(trees, labels)
	if err != nil {
		return nil, err
	}
	classes := map[string][]*parse{}
	first := parses[0].Image
	v := newView(bounds(first), largeSide)
	for i, p := range parses {
		if img := p.Image; img.Height != first.Height || img.Width != first.Width || img.Channels != first.Channels {
			return nil, fmt.Errorf("viz: trees[%d].Image has the shape (%d, %d, %d), but trees[0].Image has (%d, %d, %d)",
				i, img.Height, img.Width, img.Channels, first.Height, first.Width, first.Channels)
		}
		label := "All"
		if len(labels) > 0 {
			label = labels[i]
		}
		classes[label], v = append(classes[label], p), v.around(p.nodes)
	}

	var columns [][]block
	for _, label := range slices.SortedFunc(maps.Keys(classes), compareLabels) {
		class := classes[label]
		backdrop, means := dimMean(class), meanNodes(class)
		title := above(0, centred, strong.wrap(label, largeSide-20, centred), aside.line(fmt.Sprintf("n = %d", len(class))))
		columns = append(columns, []block{
			title, scatter(v.show(backdrop), class, means), paths(v.show(backdrop), means), mosaic(v, class[0].glimpses, class[0].seen),
		})
	}
	top := "Glimpse centres"
	if slices.ContainsFunc(parses, func(p *parse) bool { return p.nested }) {
		top = "Frame centres"
	}
	return page("Where the model looks, by class",
		bands([]string{"Class", top, "Mean frames, and the mean path in each", "Glimpses of one example"}, [][][]block{columns}),
		"Each small dot is the choice for one image. Numbered dots are the means, in order of time. Behind them is the class's mean image. "+unseenNote,
		glossary(parses...), invalidNote(anyInvalid(parses))), nil
}

// compareLabels orders numbers by value, and after them words by alphabet.
func compareLabels(a, b string) int {
	value := func(s string) int {
		if n, err := strconv.Atoi(s); err == nil {
			return n
		}
		return math.MaxInt
	}
	return cmp.Or(cmp.Compare(value(a), value(b)), cmp.Compare(a, b))
}

// dimMean returns the mean image, darkened so that marks stand out on it.
func dimMean(class []*parse) *glimpse.Patch {
	mean := *class[0].Image
	mean.Pixels = make([]float32, len(mean.Pixels))
	weight := 0.6 / float32(len(class))
	for _, p := range class {
		for i, v := range p.Image.Pixels {
			mean.Pixels[i] += weight * v
		}
	}
	return &mean
}

// meanNodes returns one node for each path in the class, whose box is the mean of the finite ones.
func meanNodes(class []*parse) (means []*node) {
	byPath, counts := map[string]*node{}, map[string]float32{}
	for _, p := range class {
		for _, n := range p.nodes {
			if n.path == "" || !drawable(n.Box) {
				continue
			}
			mean := byPath[n.path]
			if mean == nil {
				mean = new(*n)
				mean.Part = &glimpse.Part{}
				byPath[n.path], means = mean, append(means, mean)
			}
			counts[n.path]++
			b, k := &mean.Box, counts[n.path]
			b.Left += (n.Box.Left - b.Left) / k
			b.Top += (n.Box.Top - b.Top) / k
			b.Width += (n.Box.Width - b.Width) / k
			b.Height += (n.Box.Height - b.Height) / k
		}
	}
	return means
}

// scatter marks the centre of every top-level part, and their means.
func scatter(canvas *panel, class []*parse, means []*node) block {
	dots := block{canvas.size, func(dst *image.RGBA, at image.Point) {
		for _, p := range class {
			for _, n := range p.roots {
				if n.path != "" && drawable(n.Box) {
					q := at.Add(canvas.point(centre(n.Box)))
					fill(dst, image.Rect(q.X-1, q.Y-1, q.X+1, q.Y+1), n.color)
				}
			}
		}
	}}
	canvas.layer(dots, image.Point{})
	for _, n := range means {
		if n.parent == nil {
			x, y := centre(n.Box)
			canvas.mark(n.marker(), x, y)
		}
	}
	return canvas.block
}

// paths outlines the mean frames, and joins the steps inside each one in order.
// It is absent when there are no frames.
func paths(canvas *panel, means []*node) block {
	var steps []*node
	previous := map[string]*node{}
	for _, n := range means {
		switch {
		case n.parent == nil && len(n.children) > 0:
			canvas.outline(n.Box, 1, n.color)
		case n.parent != nil && n.parent.parent == nil:
			if last := previous[n.parent.path]; last != nil {
				x0, y0 := centre(last.Box)
				x1, y1 := centre(n.Box)
				canvas.join(x0, y0, x1, y1, n.color)
			}
			previous[n.parent.path], steps = n, append(steps, n)
		}
	}
	if len(steps) == 0 {
		return block{}
	}
	for _, n := range steps {
		x, y := centre(n.Box)
		canvas.mark(n.marker(), x, y)
	}
	return canvas.block
}
