package formula

func leaky(x, slope float32) float32 { return pick(x <= 0, slope*x, x) }

// Leaky is the rectifier with a slope of at least 0 below zero.
func Leaky(x float32, slope Setting) (y float32) { return leaky(x, slope) }

// LeakyGrad is the gradient of [Leaky].
func LeakyGrad(y, dy float32, slope Setting) (dx float32) { return pick(y > 0, dy, slope*dy) }

// Sigmoid is 1 / (1 + e⁻ˣ).
func Sigmoid(x float32) (y float32) { return sigmoid(x) }

// SigmoidGrad is the gradient of [Sigmoid].
func SigmoidGrad(y, dy float32) (dx float32) { return y * (1 - y) * dy }

// Tanh is the hyperbolic tangent.
func Tanh(x float32) (y float32) {
	e := expm1(2 * atMost(10, x))
	return e / (e + 2)
}

// TanhGrad is the gradient of [Tanh].
func TanhGrad(y, dy float32) (dx float32) { return (1 - y*y) * dy }

// Larger is the maxout of a block of two units. The first wins a tie.
func Larger(a, b float32) (y float32) { return Max(a, b) }

// LargerGrad is the gradient of [Larger].
func LargerGrad(a, b, dy float32) (da, db float32) { return pick(b > a, 0, dy), pick(b > a, dy, 0) }

// Win is a block of two units, of which the larger keeps its value. The first wins a tie, and a NaN stays one.
func Win(a, b float32) (ya, yb float32) { return pick(b > a, 0, a), pick(b <= a, 0, b) }

// Contest takes x as candidate number k for a maximum. The first of equal candidates wins.
func Contest(x, best, at float32, k Setting) (best1, at1 float32) {
	return Max(best, x), pick(x > best, k, at)
}

// Award adds dy to the sum of candidate number k, if it won its [Contest].
func Award(at, dy, sum float32, k Setting) (y float32) { return sum + pick(at == k, dy, 0) }

// Softplus is ln(1 + eˣ).
func Softplus(x float32) (y float32) { return softplus(x) }

// SoftplusGrad is the gradient of [Softplus].
func SoftplusGrad(x, dy float32) (dx float32) { return sigmoid(x) * dy }

// InverseRoot is 1 / √(scale·x + shift).
func InverseRoot(x float32, scale, shift Setting) (y float32) { return 1 / sqrt(scale*x+shift) }

// InverseRootGrad is the gradient of [InverseRoot].
func InverseRootGrad(y, dy float32, scale Setting) (dx float32) { return -0.5 * scale * y * y * y * dy }

// SquaredGap is (a − b)².
func SquaredGap(a, b float32) (y float32) { return (a - b) * (a - b) }

// SquaredGapGrad is the gradient of [SquaredGap].
func SquaredGapGrad(a, b, dy float32) (da, db float32) { return 2 * (a - b) * dy, -(2 * (a - b) * dy) }

// EdgePenalty is the location penalty of the APCN paper's appendix A.1.
func EdgePenalty(l, c float32, slope Setting) (y float32) {
	high, low := leaky(l-c, slope), leaky(-l-c, slope)
	return high*high + low*low - 2*(slope*c)*(slope*c)
}

// EdgePenaltyGrad is the gradient of [EdgePenalty].
func EdgePenaltyGrad(l, c, dy float32, slope Setting) (dl float32) {
	return 2 * (leaky(l-c, slope*slope) - leaky(-l-c, slope*slope)) * dy
}

// Adam is one update of a weight w and its moments m and v. The gradient is multiplied by
// clip, and the weight by keep. The bias corrections are part of rate and epsilon.
// It clears the gradient, as Gorgonia's solvers do.
func Adam(w, g, m, v float32, clip, beta1, beta2, rate, epsilon, keep Setting) (w1, g1, m1, v1 float32) {
	g *= clip
	m = beta1*(m-g) + g
	v = beta2*v + (1-beta2)*g*g
	return keep*w - rate*m/(sqrt(v)+epsilon), 0, m, v
}
