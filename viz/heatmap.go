package viz

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strconv"
	"strings"
	"sync"

	"gonum.org/v1/plot/palette/moreland"
)

// HeatMap is a matrix drawn in colours, such as winner probabilities by class.
type HeatMap struct {
	Title string
	// RowTitle, ColumnTitle and ValueTitle say what the two axes and the colours stand for.
	RowTitle, ColumnTitle, ValueTitle string
	// Rows and Columns label the cells. Nil labels count from 0.
	Rows, Columns []string
	// Values has the shape (rows, columns).
	Values [][]float64
	// Min and Max are the ends of the colour scale, and values beyond take the
	// colour of the end. When both are 0 the scale spans the values.
	Min, Max float64
}

// heatColors runs from dark purple to yellow, as viridis does, with an even rise in lightness.
var heatColors = sync.OnceValue(func() (colours [256]color.RGBA) {
	scale := must(moreland.NewLuminance([]color.Color{rgb(0x440154), rgb(0x3b528b), rgb(0x21918c), rgb(0x5ec962), rgb(0xfde725)}))
	scale.SetMax(255)
	for i := range colours {
		colours[i] = color.RGBAModel.Convert(must(scale.At(float64(i)))).(color.RGBA)
	}
	return colours
})

// Draw draws the map beside its colour scale. Cells show their values when there is room.
func (h HeatMap) Draw() (image.Image, error) {
	if err := checkMatrix("HeatMap", "Values", h.Values, h.Rows, h.Columns); err != nil {
		return nil, err
	}
	lo, hi, err := h.scale()
	if err != nil {
		return nil, err
	}
	rows, columns := len(h.Values), len(h.Values[0])
	cell := image.Pt(min(max(1100/columns, 1), 48), min(max(700/rows, 1), 34))
	colours, broken := heatColors(), false
	cells := image.NewRGBA(image.Rect(0, 0, columns*cell.X, rows*cell.Y))
	for i, row := range h.Values {
		for j, v := range row {
			c, at := invalid, image.Pt(j*cell.X, i*cell.Y)
			if finite(v) {
				c = colours[level((v-lo)/(hi-lo))]
			} else {
				broken = true
			}
			fill(cells, image.Rectangle{Min: at, Max: at.Add(cell)}, c)
			if cell.X >= 40 && cell.Y >= 18 {
				if number := small.on(c).line(cellText(v, max(-lo, hi))); number.size.X < cell.X {
					over(block{size: cell}, number).paint(cells, at)
				}
			}
		}
	}

	left, below := rowTicks(h.Rows, rows, cell.Y), columnTicks(h.Columns, columns, cell.X)
	height := cells.Rect.Dy()
	left = beside(gap, centred, upright(body.wrap(h.RowTitle, max(height, 120), centred)), left)
	x := left.size.X + gap
	y := centred.offset(left.size.Y, height)
	var b block
	b.add(left, 0, 0)
	b.add(bitmap(cells), x, y)
	b.add(below, x, y+height+4)
	title := body.wrap(h.ColumnTitle, max(cells.Rect.Dx(), 120), centred)
	b.add(title, x+max(0, centred.offset(cells.Rect.Dx(), title.size.X)), b.size.Y+4)
	return page(h.Title, beside(margin, leading, b, colorBar(lo, hi, min(max(height, 160), 340), h.ValueTitle)), invalidNote(broken)), nil
}

// scale returns the values at the ends of the colour scale.
func (h HeatMap) scale() (lo, hi float64, err error) {
	var axis Axis
	lo, hi = h.Min, h.Max
	if lo == 0 && hi == 0 {
		lo, hi = math.Inf(1), math.Inf(-1)
		for _, row := range h.Values {
			for _, v := range row {
				if axis.holds(v) {
					lo, hi = min(lo, v), max(hi, v)
				}
			}
		}
	} else if !axis.holds(lo) || !axis.holds(hi) || lo >= hi {
		return 0, 0, fmt.Errorf("viz: HeatMap.Min is %g and Max is %g, want finite numbers with Min below Max", lo, hi)
	}
	lo, hi = axis.widen(lo, hi)
	return lo, hi, nil
}

// cellText writes v with the decimals that suit a scale that reaches top.
func cellText(v, top float64) string {
	if top < 0.01 || top >= 1e5 {
		return strconv.FormatFloat(v, 'g', 2, 64)
	}
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(top*1.5)))), 64)
}

// spaced sets the labels of every few of n cells, so that they stand at least room pixels apart.
// The others are absent.
func spaced(labels []string, n, cell, room int) []block {
	stride := 1
	for i := 0; stride*cell < room; i++ {
		stride = [...]int{2, 5, 10}[i%3] * int(math.Pow10(i/3))
	}
	blocks := make([]block, n)
	for i := 0; i < n; i += stride {
		label := strconv.Itoa(i)
		if len(labels) > 0 {
			label = labels[i]
		}
		blocks[i] = small.line(strings.Join(strings.Fields(label), " "))
	}
	return blocks
}

func rowTicks(labels []string, n, cell int) block {
	blocks := spaced(labels, n, cell, 14)
	width := largest(blocks).X
	b := space(width, n*cell)
	for i, label := range blocks {
		b.add(label, width-label.size.X, i*cell+centred.offset(cell, label.size.Y))
	}
	return b
}

// columnTicks turns the labels upright when they are wider than their cells.
func columnTicks(labels []string, n, cell int) (b block) {
	room := 14
	if len(labels) == 0 {
		room = 36
	}
	blocks := spaced(labels, n, cell, room)
	turn := len(labels) > 0 && largest(blocks).X > cell-2
	for i, label := range blocks {
		if turn {
			label = upright(label)
		}
		b.add(label, i*cell+centred.offset(cell, label.size.X), 0)
	}
	return b
}

func colorBar(lo, hi float64, height int, title string) block {
	const width = 16
	colours := heatColors()
	var b block
	for y := range height {
		b.add(solid(width, 1, colours[level(1-float64(y)/float64(height-1))]), 0, y)
	}
	for _, t := range linearTicks(lo, hi) {
		y := int(math.Round((hi - t.Value) / (hi - lo) * float64(height-1)))
		label := small.line(t.Label)
		b.add(solid(4, 1, ink), width, y)
		b.add(label, width+7, y-label.size.Y/2)
	}
	return beside(gap, centred, b, upright(body.wrap(title, height, centred)))
}
