package viz

import "image/color"

func rgb(hex uint32) color.RGBA {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

// The colours of the page.
var (
	paper   = rgb(0xffffff)
	ink     = rgb(0x111111)
	muted   = rgb(0x555555)
	rule    = rgb(0xbbbbbb)
	faint   = rgb(0xeeeeee)
	unseen  = rgb(0xc5cfde) // tinted, so that it is no grey image's pixel
	invalid = rgb(0xff00ff)
)

// Okabe and Ito's palette, whose colours stay apart under colour blindness.
var (
	vermilion = rgb(0xd55e00)
	green     = rgb(0x009e73)
	sky       = rgb(0x56b4e9)
	yellow    = rgb(0xf0e442)
	blue      = rgb(0x0072b2)
	orange    = rgb(0xe69f00)
	purple    = rgb(0xcc79a7)
)

// frameColors go to the top-level parts in turn, starting as the paper does
// with red, green and blue. Pink is kept for the first glimpse.
var frameColors = [...]color.RGBA{vermilion, green, sky, yellow, blue, orange}

// Distances, in pixels.
const (
	gap        = 8
	margin     = 16
	pageWidth  = 1500 // rows of pictures wrap beyond this
	labelWidth = 120  // room for the label of a row or column
)

// inkOn returns a text colour that can be read on the background c.
func inkOn(c color.RGBA) color.RGBA {
	if 299*int(c.R)+587*int(c.G)+114*int(c.B) > 128_000 {
		return ink
	}
	return paper
}
