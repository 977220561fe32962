package viz

import (
	"image"
	"image/color"
	"image/draw"
	"slices"
)

// A block is a rectangular piece of a figure. Blocks nest, and nothing is
// painted until the whole figure knows its size. The zero block is absent.
type block struct {
	size  image.Point
	paint func(dst *image.RGBA, at image.Point)
}

func (b block) present() bool { return b.size != image.Point{} }

// add paints child over b at an offset, and grows b to hold it.
func (b *block) add(child block, x, y int) {
	if !child.present() {
		return
	}
	b.size = image.Pt(max(b.size.X, x+child.size.X), max(b.size.Y, y+child.size.Y))
	if child.paint == nil {
		return
	}
	under := b.paint
	b.paint = func(dst *image.RGBA, at image.Point) {
		if under != nil {
			under(dst, at)
		}
		child.paint(dst, at.Add(image.Pt(x, y)))
	}
}

func (b block) render() *image.RGBA {
	dst := image.NewRGBA(image.Rectangle{Max: b.size})
	fill(dst, dst.Rect, paper)
	b.paint(dst, image.Point{})
	return dst
}

func fill(dst *image.RGBA, r image.Rectangle, c color.RGBA) {
	draw.Draw(dst, r, image.NewUniform(c), image.Point{}, draw.Src)
}

func space(w, h int) block { return block{size: image.Pt(w, h)} }

func solid(w, h int, c color.RGBA) block {
	size := image.Pt(w, h)
	return block{size, func(dst *image.RGBA, at image.Point) {
		fill(dst, image.Rectangle{Min: at, Max: at.Add(size)}, c)
	}}
}

// disc is a filled circle with a smooth edge.
func disc(diameter int, c color.RGBA) block {
	mask := image.NewAlpha(image.Rect(0, 0, diameter, diameter))
	r := float64(diameter) / 2
	for i := range mask.Pix {
		dx, dy := float64(i%diameter)+0.5-r, float64(i/diameter)+0.5-r
		mask.Pix[i] = level(0.5 + (r*r-dx*dx-dy*dy)/(2*r))
	}
	return block{mask.Rect.Max, func(dst *image.RGBA, at image.Point) {
		draw.DrawMask(dst, mask.Rect.Add(at), image.NewUniform(c), image.Point{}, mask, image.Point{}, draw.Over)
	}}
}

// level turns 0 to 1 into a byte, and clips what lies outside.
func level(v float64) uint8 { return uint8(min(max(v, 0), 1)*255 + 0.5) }

func bitmap(src image.Image) block {
	r := src.Bounds()
	return block{r.Size(), func(dst *image.RGBA, at image.Point) {
		draw.Draw(dst, r.Sub(r.Min).Add(at), src, r.Min, draw.Src)
	}}
}

// upright turns b a quarter turn, so that its text reads upwards.
func upright(b block) block {
	if !b.present() {
		return b
	}
	src, turned := b.render(), image.NewRGBA(image.Rect(0, 0, b.size.Y, b.size.X))
	for y := range b.size.Y {
		for x := range b.size.X {
			turned.SetRGBA(y, b.size.X-1-x, src.RGBAAt(x, y))
		}
	}
	return bitmap(turned)
}

// An alignment says where a block sits in a space that is larger than it.
type alignment int

const (
	leading alignment = iota
	centred
	trailing
)

func (a alignment) offset(room, size int) int { return (room - size) * int(a) / 2 }

// largest returns the size that holds any one of the blocks.
func largest(blocks []block) (size image.Point) {
	for _, b := range blocks {
		size = image.Pt(max(size.X, b.size.X), max(size.Y, b.size.Y))
	}
	return size
}

// beside sets blocks from left to right.
func beside(spacing int, a alignment, blocks ...block) (row block) {
	x, height := 0, largest(blocks).Y
	for _, b := range blocks {
		if b.present() {
			row.add(b, x, a.offset(height, b.size.Y))
			x += b.size.X + spacing
		}
	}
	return row
}

// above sets blocks from top to bottom.
func above(spacing int, a alignment, blocks ...block) (column block) {
	y, width := 0, largest(blocks).X
	for _, b := range blocks {
		if b.present() {
			column.add(b, a.offset(width, b.size.X), y)
			y += b.size.Y + spacing
		}
	}
	return column
}

// over centres blocks on one another, the last on top.
func over(blocks ...block) (pile block) {
	size := largest(blocks)
	for _, b := range blocks {
		pile.add(b, centred.offset(size.X, b.size.X), centred.offset(size.Y, b.size.Y))
	}
	return pile
}

// table lines up rows of cells, whose first column holds the rows' labels.
// A row or column with no cell in it takes no room.
func table(rows [][]block) block {
	var widths []int
	for _, row := range rows {
		widths = append(widths, make([]int, max(0, len(row)-len(widths)))...)
		for j, cell := range row {
			widths[j] = max(widths[j], cell.size.X)
		}
	}
	lines := make([]block, len(rows))
	for i, row := range rows {
		x, height := 0, largest(row).Y
		for j, cell := range row {
			a := centred
			if j == 0 {
				a = trailing
			}
			lines[i].add(cell, x+a.offset(widths[j], cell.size.X), centred.offset(height, cell.size.Y))
			if widths[j] > 0 {
				x += widths[j] + gap
			}
		}
	}
	return above(gap, leading, lines...)
}

// bands sets columns of cells beside the labels of their rows, and starts the
// table afresh below when it grows too wide. It keeps a group of columns
// together where it can, and leaves out a row that no column fills.
func bands(labels []string, groups [][][]block) block {
	width := 0
	for _, column := range slices.Concat(groups...) {
		width = max(width, largest(column).X)
	}
	fit := max(1, (pageWidth-labelWidth)/(width+gap))
	runs := pack(groups, fit)
	// The narrowest bands that are no more in number look the most even.
	for fit--; fit > 0 && len(pack(groups, fit)) == len(runs); fit-- {
		runs = pack(groups, fit)
	}

	tables := make([]block, len(runs))
	for n, columns := range runs {
		var rows [][]block
		for i, label := range labels {
			row := []block{body.wrap(label, labelWidth, trailing)}
			for _, column := range columns {
				row = append(row, column[i])
			}
			if slices.ContainsFunc(row[1:], block.present) {
				rows = append(rows, row)
			}
		}
		tables[n] = table(append(rows, []block{space(labelWidth, 1)}))
	}
	return above(margin, leading, tables...)
}

// pack joins groups into runs of at most limit, and splits only a group that is longer.
func pack[T any](groups [][]T, limit int) (runs [][]T) {
	for _, group := range groups {
		for piece := range slices.Chunk(group, limit) {
			if last := len(runs) - 1; last >= 0 && len(runs[last])+len(piece) <= limit {
				runs[last] = slices.Concat(runs[last], piece)
			} else {
				runs = append(runs, piece)
			}
		}
	}
	return runs
}

// flow splits blocks into lines of at most the given width.
func flow(width, spacing int, blocks []block) (lines [][]block) {
	x := 0
	for _, b := range blocks {
		if len(lines) == 0 || x+b.size.X > width {
			lines, x = append(lines, nil), 0
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], b)
		x += b.size.X + spacing
	}
	return lines
}

// page finishes a figure with its title above and its notes below.
func page(title string, content block, notes ...string) *image.RGBA {
	width := max(content.size.X, 420)
	lines := make([]block, len(notes))
	for i, note := range notes {
		lines[i] = aside.wrap(note, min(width, 1000), leading)
	}
	all := above(12, leading, heading.wrap(title, width, leading), content, above(2, leading, lines...))
	return over(space(all.size.X+2*margin, all.size.Y+2*margin), all).render()
}
