package formula

import "math"

const (
	signBit   = 1 << 31
	minNormal = 0x1p-126
	infBits   = 0x7f800000
	nanBits   = 0x7fc00000
	// ln 2 in two parts, the first short enough that its product with an exponent is exact.
	ln2High = 355.0 / 512
	ln2Low  = math.Ln2 - ln2High
)

// atLeast and atMost clamp x, and pass a NaN on.
func atLeast(low, x float32) float32 { return pick(low > x, low, x) }
func atMost(high, x float32) float32 { return pick(high < x, high, x) }

func abs(x float32) float32  { return math.Float32frombits(math.Float32bits(x) &^ signBit) }
func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// expParts splits eˣ into 2ⁿ·(1 + p), with p from the Taylor series of the remainder.
func expParts(x float32) (power, p float32) {
	// Adding this pushes the fraction out of the significand, and leaves n + 127 in its low bits.
	const magic = 0x1.8p23 + 127
	x = atMost(89, atLeast(-88, x))
	shifted := x*math.Log2E + magic
	n := shifted - magic
	r := n*-ln2High + x
	r = n*-ln2Low + r
	p = r*r*(1.0/2+r*(1.0/6+r*(1.0/24+r*(1.0/120+r*(1.0/720))))) + r
	return math.Float32frombits(math.Float32bits(shifted) << 23), p
}

func exp(x float32) float32 {
	power, p := expParts(x)
	return power * (1 + p)
}

// expm1 is eˣ − 1 for x up to 88.
func expm1(x float32) float32 {
	power, p := expParts(x)
	return power*p + (power - 1)
}

// log is ln x for a finite x of at least minNormal. With x = 2ⁿ·m and m near 1,
// ln m = 2·artanh((m − 1)/(m + 1)).
func log(x float32) float32 {
	const rootHalf = 0x3f3504f3
	moved := math.Float32bits(x) - rootHalf
	n := float32(int32(moved) >> 23)
	m := math.Float32frombits(moved&(1<<23-1) + rootHalf)
	s := (m - 1) / (m + 1)
	q := s * s
	return n*math.Ln2 + s*(2+q*(2.0/3+q*(2.0/5+q*(2.0/7))))
}

// logAnywhere extends a logarithm y = ln x to zero, infinity, negative numbers and NaN.
func logAnywhere(x, y float32) float32 {
	below := pick(x < 0, math.Float32frombits(nanBits), math.Float32frombits(signBit|infBits))
	return pick(x < minNormal, below, pick(x <= math.MaxFloat32, y, x))
}

// log1p is ln(1 + x) for x above −1. The second term restores what rounding 1 + x lost.
func log1p(x float32) float32 {
	u := 1 + x
	return log(u) + (x-(u-1))/u
}

// log1pUnit is ln(1 + x) for x in [0, 1], where the series needs no exponent.
func log1pUnit(x float32) float32 {
	s := x / (2 + x)
	q := s * s
	return s * (2 + q*(2.0/3+q*(2.0/5+q*(2.0/7+q*(2.0/9+q*(2.0/11))))))
}

func sigmoid(x float32) float32  { return 1 / (1 + exp(-x)) }
func softplus(x float32) float32 { return atLeast(0, x) + log1pUnit(exp(-abs(x))) }
