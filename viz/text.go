package viz

import (
	"image"
	"image/color"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// A style is a way to set text.
type style struct {
	font  func() *opentype.Font
	size  int // pixels
	color color.RGBA
}

var (
	regular, bold = embedded(goregular.TTF), embedded(gobold.TTF)

	heading = style{bold, 18, ink}
	strong  = style{bold, 14, ink}
	body    = style{regular, 14, ink}
	aside   = style{regular, 13, muted}
	small   = style{regular, 12, ink}
	numeral = style{bold, 11, ink}
)

// embedded parses one of the Go fonts on first use.
func embedded(ttf []byte) func() *opentype.Font {
	return sync.OnceValue(func() *opentype.Font { return must(opentype.Parse(ttf)) })
}

// must is for calls whose arguments are this package's own constants.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// face returns a new face each time, because goroutines cannot share one.
func (s style) face() font.Face {
	return must(opentype.NewFace(s.font(), &opentype.FaceOptions{Size: float64(s.size), DPI: 72}))
}

// on returns the style in a colour that can be read on the background c.
func (s style) on(c color.RGBA) style {
	s.color = inkOn(c)
	return s
}

// line sets text on one line.
func (s style) line(text string) block {
	if text == "" {
		return block{}
	}
	face := s.face()
	return block{image.Pt(font.MeasureString(face, text).Ceil(), s.size*4/3), func(dst *image.RGBA, at image.Point) {
		d := font.Drawer{Dst: dst, Src: image.NewUniform(s.color), Face: face, Dot: fixed.P(at.X, at.Y+s.size)}
		d.DrawString(text)
	}}
}

// wrap sets text on lines of at most the given width. It breaks between
// words, or inside one that is longer than a line.
func (s style) wrap(text string, width int, a alignment) block {
	face := s.face()
	var lines []block
	for rest := strings.Join(strings.Fields(text), " "); rest != ""; {
		end, blank := len(rest), 0
		var x fixed.Int26_6
		for i, r := range rest {
			if r == ' ' {
				blank = i
			}
			advance, _ := face.GlyphAdvance(r)
			if x += advance; i > 0 && x.Ceil() > width {
				if end = i; blank > 0 {
					end = blank
				}
				break
			}
		}
		lines = append(lines, s.line(rest[:end]))
		rest = strings.TrimPrefix(rest[end:], " ")
	}
	return above(0, a, lines...)
}

// badge sets text on a coloured ground of at least the given width.
func (s style) badge(text string, width int, c color.RGBA) block {
	words := s.on(c).line(text)
	return over(solid(max(width, words.size.X+6), words.size.Y+s.size/6, c), words)
}
