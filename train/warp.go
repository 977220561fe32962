package train

import (
	"math"

	"github.com/x/apcn/prep"
)

// warper resamples (H, W, C) images of one shape in place.
type warper struct {
	framed []float32 // (H+2, W+2, C): a copy of the image, in a frame of zeros
}

// frame copies an image into w.framed, and returns the length of a row of that.
func (w *warper) frame(image []float32, s prep.Shape) (stride int) {
	row := s.Width * s.Channels
	stride = row + 2*s.Channels
	if w.framed == nil {
		w.framed = make([]float32, (s.Height+2)*stride)
	}
	for y := range s.Height {
		copy(w.framed[(y+1)*stride+s.Channels:], image[y*row:][:row])
	}
	return stride
}

// turn gives a square image 0 to 3 quarter turns, clockwise.
func (w *warper) turn(image []float32, s prep.Shape, quarters int) {
	if quarters == 0 {
		return
	}
	n, c := s.Width, s.Channels
	first, right, down := 0, c, w.frame(image, s) // where the source is, and how it moves
	first += right + down
	for range quarters {
		first, right, down = first+(n-1)*down, -down, right
	}
	for y := range n {
		row := image[y*n*c:][:n*c]
		for channel := range c {
			for to, from := channel, first+y*down+channel; to < len(row); to, from = to+c, from+right {
				row[to] = w.framed[from]
			}
		}
	}
}

// Positions are in fixed point, so that stepping along a row is exact.
const (
	fractionBits = 24
	pixel        = 1 << fractionBits
)

func fixed(x float64) int64 { return int64(math.Round(x * pixel)) }

// warp turns an image clockwise and scales it, both about its centre, and then moves it dy pixels down and dx to the right.
func (w *warper) warp(image []float32, s prep.Shape, degrees, scale float64, dy, dx int) {
	stride, c := w.frame(image, s), s.Channels
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	sin, cos = sin/scale, cos/scale
	cy, cx := float64(s.Height-1)/2, float64(s.Width-1)/2
	top, left := -cy-float64(dy), -cx-float64(dx)
	// A pixel's source in the frame is (v, u). A step right adds (dv, du) to it, and a step down (du, -dv).
	v, u := fixed(1+cy+cos*top-sin*left), fixed(1+cx+sin*top+cos*left)
	dv, du := fixed(-sin), fixed(cos)
	height, width := uint64(s.Height+1)*pixel, uint64(s.Width+1)*pixel
	outside := func(x int) bool { return uint64(v+int64(x)*dv) >= height || uint64(u+int64(x)*du) >= width }
	for y := range s.Height {
		row := image[y*s.Width*c:][:s.Width*c]
		lo, hi := 0, s.Width
		for lo < hi && outside(lo) {
			lo++
		}
		for lo < hi && outside(hi-1) {
			hi--
		}
		clear(row[:lo*c])
		clear(row[hi*c:])
		if v, u := v+int64(lo)*dv, u+int64(lo)*du; c == 1 {
			sampleGrey(row[lo:hi], w.framed, stride, v, u, dv, du)
		} else {
			sample(row[lo*c:hi*c], w.framed, stride, c, v, u, dv, du)
		}
		v, u = v+du, u-dv
	}
}

// sample fills row with pixels of c channels from along a line, which stays inside the source.
func sample(row, source []float32, stride, c int, v, u, dv, du int64) {
	for ; len(row) >= c; row, v, u = row[c:], v+dv, u+du {
		at, fy, fx := int(v>>fractionBits)*stride+int(u>>fractionBits)*c, fraction(v), fraction(u)
		above, below := source[at:at+2*c], source[at+stride:at+stride+2*c]
		for i := range c {
			row[i] = mix(mix(above[i], above[i+c], fx), mix(below[i], below[i+c], fx), fy)
		}
	}
}

// sampleGrey is sample for one channel, in half the time.
func sampleGrey(row, source []float32, stride int, v, u, dv, du int64) {
	for x := range row {
		at, fx := int(v>>fractionBits)*stride+int(u>>fractionBits), fraction(u)
		row[x] = mix(mix(source[at], source[at+1], fx), mix(source[at+stride], source[at+stride+1], fx), fraction(v))
		v, u = v+dv, u+du
	}
}

func fraction(position int64) float32 { return float32(int32(position&(pixel-1))) * (1.0 / pixel) }

func mix(a, b, share float32) float32 { return a + share*(b-a) }
