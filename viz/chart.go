package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Chart is a plot of lines and points, such as learning curves.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
}

// Series is one line, or one set of points, of a [Chart].
type Series struct {
	// Name is shown in the legend, unless it is empty.
	Name string
	// X and Y have one entry for each point. A nil X counts 1, 2, 3 and so on.
	X, Y []float64
	// Points leaves the points unjoined.
	Points bool
	// Labels are written beside the points. They may be nil.
	Labels []string
}

// The size of a chart's plot. It is drawn at 72 dots an inch, so a point is a pixel.
const chartWidth, chartHeight = 720, 400

var (
	seriesColors = [...]color.RGBA{blue, vermilion, green, purple, orange, sky, ink}
	seriesShapes = [...]draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.CrossGlyph{}}

	chartFont = font.Font{Typeface: "Go"}
	chartText = sync.OnceValue(func() text.Handler {
		return text.Plain{Fonts: font.NewCache(font.Collection{{Font: chartFont, Face: regular()}})}
	})
)

// Draw draws the chart. A point that has no place on the axes (NaN, infinite, or
// not positive on a log axis) leaves a gap in its line, and a note counts such points.
func (c Chart) Draw() (image.Image, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	p := plot.New()
	p.Add(&plotter.Grid{Vertical: draw.LineStyle{Color: faint, Width: 1}, Horizontal: draw.LineStyle{Color: faint, Width: 1}})
	var legend []block
	var notes []string
	for i, s := range c.Series {
		t := c.trace(i)
		p.Add(t.plotters()...)
		if s.Name != "" {
			legend = append(legend, beside(6, centred, t.swatch(), body.wrap(s.Name, chartWidth-40, leading)))
		}
		if t.omitted > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d of %d points are not drawn (NaN, infinite, or not positive on a log scale).",
				cmp.Or(s.Name, fmt.Sprintf("Series %d", i+1)), t.omitted, len(s.Y)))
		}
	}
	c.X.apply(&p.X)
	c.Y.apply(&p.Y)
	canvas := vgimg.NewWith(vgimg.UseWH(chartWidth, chartHeight), vgimg.UseDPI(72))
	p.Draw(draw.Crop(draw.New(canvas), 0, -gap, 0, -gap))

	var lines []block
	for _, line := range flow(chartWidth, margin, legend) {
		lines = append(lines, beside(margin, centred, line...))
	}
	return page(c.Title, above(gap, leading, above(2, leading, lines...), bitmap(canvas.Image())), notes...), nil
}

func (c Chart) check() error {
	points := 0
	for i, s := range c.Series {
		if s.X != nil && len(s.X) != len(s.Y) {
			return fmt.Errorf("viz: Chart.Series[%d].X has length %d, but Y has %d", i, len(s.X), len(s.Y))
		}
		if err := checkLabels(fmt.Sprintf("Chart.Series[%d].Labels", i), s.Labels, len(s.Y), "points"); err != nil {
			return err
		}
		points += len(s.Y)
	}
	if points == 0 {
		return errors.New("viz: Chart.Series has no points")
	}
	return nil
}

func chartStyle(s *text.Style, size vg.Length) {
	s.Font, s.Handler, s.Color = font.From(chartFont, size), chartText(), ink
}

// apply styles an axis that already has the range of its data.
func (a Axis) apply(axis *plot.Axis) {
	axis.Min, axis.Max = a.widen(axis.Min, axis.Max)
	axis.Label.Text, axis.Label.Padding = a.Label, gap
	axis.Tick.Marker, axis.Tick.Length = plot.TickerFunc(linearTicks), 4
	if a.Log {
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
		axis.Label.Text += " (log scale)"
	}
	chartStyle(&axis.Label.TextStyle, 14)
	chartStyle(&axis.Tick.Label, 13)
}

// A trace is what can be drawn of a series.
type trace struct {
	runs    []plotter.XYs // stretches of the line with no gap
	dots    plotter.XYs
	labels  plotter.XYLabels
	omitted int
	line    draw.LineStyle
	glyph   draw.GlyphStyle
}

func (c Chart) trace(i int) trace {
	s, tint := c.Series[i], seriesColors[i%len(seriesColors)]
	t := trace{glyph: draw.GlyphStyle{Color: tint, Radius: 3, Shape: seriesShapes[i%len(seriesShapes)]}}
	runs := []plotter.XYs{nil}
	for j, y := range s.Y {
		point := plotter.XY{X: float64(j + 1), Y: y}
		if s.X != nil {
			point.X = s.X[j]
		}
		if !c.X.holds(point.X) || !c.Y.holds(y) {
			t.omitted++
			runs = append(runs, nil)
			continue
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], point)
		if len(s.Labels) > 0 {
			t.labels.XYs, t.labels.Labels = append(t.labels.XYs, point), append(t.labels.Labels, s.Labels[j])
		}
	}
	if s.Points {
		t.dots, t.glyph.Radius = slices.Concat(runs...), 5
		return t
	}
	t.line = draw.LineStyle{Color: tint, Width: 2}
	if len(s.Y) > chartWidth {
		t.line.Width = 1
	}
	if round := vg.Length(i / len(seriesColors)); round > 0 {
		t.line.Dashes = []vg.Length{8 / round, 3}
	}
	for _, run := range runs {
		if len(run) == 1 || len(s.Y) <= 20 || len(s.Labels) > 0 {
			t.dots = append(t.dots, run...)
		}
		if len(run) > 1 {
			t.runs = append(t.runs, run)
		}
	}
	return t
}

func (t trace) plotters() (all []plot.Plotter) {
	for _, run := range t.runs {
		all = append(all, polyline{&plotter.Line{XYs: run, LineStyle: t.line}})
	}
	if len(t.dots) > 0 {
		all = append(all, &plotter.Scatter{XYs: t.dots, GlyphStyle: t.glyph})
	}
	if n := len(t.labels.Labels); n > 0 {
		var s text.Style
		chartStyle(&s, 13)
		all = append(all, &plotter.Labels{
			XYs: t.labels.XYs, Labels: t.labels.Labels, TextStyle: slices.Repeat([]text.Style{s}, n), Offset: vg.Point{X: 7, Y: 4},
		})
	}
	return all
}

// swatch is the trace's entry in the legend.
func (t trace) swatch() block {
	canvas := vgimg.NewWith(vgimg.UseWH(24, 14), vgimg.UseDPI(72))
	c := draw.New(canvas)
	if t.line.Width > 0 {
		c.StrokeLine2(t.line, 0, 7, 24, 7)
	}
	if len(t.dots) > 0 {
		c.DrawGlyph(t.glyph, c.Center())
	}
	return bitmap(canvas.Image())
}

// A polyline draws only the ends and extremes of the points that share a
// column of pixels, which looks the same and keeps a long run quick to draw.
type polyline struct{ *plotter.Line }

func (l polyline) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	byY := func(a, b plotter.XY) int { return cmp.Compare(a.Y, b.Y) }
	column := func(q plotter.XY) float64 { return math.Floor(float64(x(q.X))) }
	var points []vg.Point
	for rest := l.XYs; len(rest) > 0; {
		n := 1
		for first := column(rest[0]); n < len(rest) && column(rest[n]) == first; {
			n++
		}
		kept := rest[:n]
		if n > 4 {
			kept = plotter.XYs{kept[0], slices.MinFunc(kept, byY), slices.MaxFunc(kept, byY), kept[n-1]}
		}
		for _, q := range kept {
			points = append(points, vg.Point{X: x(q.X), Y: y(q.Y)})
		}
		rest = rest[n:]
	}
	// The rasteriser's time grows with the square of a zigzag's length.
	const piece = 64
	for i := 0; i < len(points)-1; i += piece {
		c.StrokeLines(l.LineStyle, points[i:min(i+piece+2, len(points))])
	}
}
