package kernel

import "math"

// counters holds the bits of the integers from 0.
var counters = func() (c [1024]float32) {
	for i := range c {
		c[i] = math.Float32frombits(uint32(i))
	}
	return c
}()

// Draw fills dst with draws first, first+1, … of the stream that key names.
// The formula is [Uniform], [Normal], [Logistic] or [Gumbel].
func (f Formula) Draw(dst []float32, key uint64, first int) {
	bits := math.Float32frombits
	for i := 0; i < len(dst); i += len(counters) {
		settings := [...]float32{bits(uint32(first + i)), bits(uint32(key)), bits(uint32(key >> 32))}
		f.Map(1, min(len(counters), len(dst)-i), settings[:], Flat(counters[:]), Flat(dst[i:]))
	}
}

// Fold derives a key from a key and a number.
func Fold(key, n uint64) uint64 {
	h := key + (n+1)*0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}
