package viz

import (
	"cmp"
	"image"
	"image/color"
	"slices"
)

// quantize gives frames one shared palette of 256 colours, without dithering,
// which would blur the enlarged pixels and flicker. The figures' own colours stay exact.
func quantize(frames []*image.RGBA) []*image.Paletted {
	const bits = 6
	exact := append([]color.RGBA{rgb(0), paper, ink, faint, unseen, invalid, purple}, frameColors[:]...)
	var palette color.Palette
	known := make([]uint16, 1<<(3*bits)) // one more than the palette index of each bin
	for i, c := range exact {
		palette = append(palette, c)
		known[bin(c, bits)] = uint16(i + 1)
	}
	for grey := uint32(6); grey < 255; grey += 6 {
		palette = append(palette, rgb(grey*0x010101))
	}
	palette = append(palette, commonest(frames, 256-len(palette))...)

	out := make([]*image.Paletted, len(frames))
	for f, frame := range frames {
		out[f] = image.NewPaletted(frame.Rect, palette)
		for i := range out[f].Pix {
			c := nth(frame, i)
			index := &known[bin(c, bits)]
			if *index == 0 {
				*index = uint16(palette.Index(c) + 1)
			}
			out[f].Pix[i] = uint8(*index - 1)
		}
	}
	return out
}

// commonest returns up to n colours, no two alike, that cover the most pixels.
func commonest(frames []*image.RGBA, n int) (colours color.Palette) {
	const bits = 4
	type sum struct{ r, g, b, count int64 }
	sums := make([]sum, 1<<(3*bits))
	for _, frame := range frames {
		for i := range len(frame.Pix) / 4 {
			if c := nth(frame, i); c.R != c.G || c.G != c.B {
				s := &sums[bin(c, bits)]
				*s = sum{s.r + int64(c.R), s.g + int64(c.G), s.b + int64(c.B), s.count + 1}
			}
		}
	}
	slices.SortStableFunc(sums, func(a, b sum) int { return cmp.Compare(b.count, a.count) })
	for _, s := range sums[:n] {
		if s.count > 0 {
			colours = append(colours, color.RGBA{R: uint8(s.r / s.count), G: uint8(s.g / s.count), B: uint8(s.b / s.count), A: 255})
		}
	}
	return colours
}

func nth(frame *image.RGBA, i int) color.RGBA {
	p := frame.Pix[4*i:][:3]
	return color.RGBA{R: p[0], G: p[1], B: p[2], A: 255}
}

// bin numbers a colour by the leading bits of each channel.
func bin(c color.RGBA, bits int) int {
	return int(c.R>>(8-bits))<<(2*bits) | int(c.G>>(8-bits))<<bits | int(c.B>>(8-bits))
}
