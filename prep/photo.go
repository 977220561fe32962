package prep

import (
	"image"
	"image/color"

	"golang.org/x/image/draw"
)

// photo resizes the largest central part of img that has the proportions of shape.
func photo(dst []uint8, shape Shape, img image.Image) {
	if g, ok := img.(*image.Gray); ok && shape.Channels == 1 && g.Rect.Size() == shape.point() {
		for y := range shape.Height {
			copy(dst[y*shape.Width:], g.Pix[y*g.Stride:][:shape.Width])
		}
		return
	}
	out := image.NewRGBA(image.Rectangle{Max: shape.point()})
	draw.Draw(out, out.Rect, image.NewUniform(backdrop(img)), image.Point{}, draw.Src)
	if from := img.Bounds(); from.Size() == out.Rect.Size() {
		draw.Draw(out, out.Rect, img, from.Min, draw.Over)
	} else {
		draw.CatmullRom.Scale(out, out.Rect, img, centred(fit(out.Rect.Size(), from.Size()), from), draw.Over, nil)
	}
	for i := range shape.Height * shape.Width {
		rgb := out.Pix[4*i:][:3]
		if shape.Channels == 3 {
			copy(dst[3*i:], rgb)
		} else {
			dst[i] = uint8(luma(uint32(rgb[0]), uint32(rgb[1]), uint32(rgb[2])))
		}
	}
}

// luma returns the brightness of a colour of 8 or 16 bits, with the weights of ITU-R BT.601.
func luma(r, g, b uint32) uint32 { return (19595*r + 38470*g + 7471*b + 1<<15) >> 16 }

// backdrop returns what to show through the transparent parts of img: white, or black if the
// visible parts are themselves nearly white.
func backdrop(img image.Image) color.Gray16 {
	if o, ok := img.(interface{ Opaque() bool }); ok && o.Opaque() {
		return color.White
	}
	var light, cover, dark, count uint64
	bounds := img.Bounds()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			r, g, b, a := img.At(x, y).RGBA()
			l := luma(r, g, b)
			light, cover, count = light+uint64(l), cover+uint64(a), count+1
			if 2*l < a {
				dark++
			}
		}
	}
	// White that covers most of the picture and bears dark marks is paper, not ink.
	paper := 2*cover > count*0xffff && dark > 0
	if 4*light > 3*cover && !paper {
		return color.Black
	}
	return color.White
}

// fit returns the largest size within limit that has the proportions of size.
func fit(size, limit image.Point) image.Point {
	scale := min(float64(limit.X)/float64(size.X), float64(limit.Y)/float64(size.Y))
	return image.Pt(max(1, round(scale*float64(size.X))), max(1, round(scale*float64(size.Y))))
}

// centred returns a rectangle of the given size in the middle of frame.
func centred(size image.Point, frame image.Rectangle) image.Rectangle {
	return image.Rectangle{Max: size}.Add(frame.Min).Add(frame.Size().Sub(size).Div(2))
}
