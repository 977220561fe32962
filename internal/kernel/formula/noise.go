package formula

import "math"

// uniform hashes a counter and a 64-bit key to one of 2²³ evenly spaced points inside (0, 1).
// Its parameters hold the bits of integers. The counter is first + index.
func uniform(index, first, key0, key1 float32) float32 {
	h := (math.Float32bits(index)+math.Float32bits(first))*0x9e3779b1 + math.Float32bits(key0)
	h = (h ^ h>>16) * 0x21f0aaad
	h = ((h ^ h>>15) + math.Float32bits(key1)) * 0x735a2d97
	h = (h ^ h>>15) * 0x846ca68b
	return float32(int32(h>>9))*0x1p-23 + 0x1p-24
}

// Uniform draws from the uniform distribution on (0, 1), both ends excluded.
func Uniform(index float32, first, key0, key1 Setting) (y float32) {
	return uniform(index, first, key0, key1)
}

// Normal draws from the standard normal distribution by inverting its CDF. The polynomial
// is a least-squares fit of √2·erf⁻¹(x)/x, with a relative error below 1.2e-4.
func Normal(index float32, first, key0, key1 Setting) (y float32) {
	x := 2*uniform(index, first, key0, key1) - 1
	t := sqrt(2-log((1-x)*(1+x))) - 3
	high := 0.033907076 + t*(-0.022771922+t*(-0.003017153+t*(0.005151311+t*0.0007519471)))
	return x * (3.5069919 + t*(1.5884916+t*(-0.034021926+t*(-0.013985239+t*high))))
}

// Logistic draws from the standard logistic distribution.
func Logistic(index float32, first, key0, key1 Setting) (y float32) {
	u := uniform(index, first, key0, key1)
	return log(u / (1 - u))
}

// Gumbel draws from the standard Gumbel distribution.
func Gumbel(index float32, first, key0, key1 Setting) (y float32) {
	return -log(-log(uniform(index, first, key0, key1)))
}
