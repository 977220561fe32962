package formula

import "math"

// GaussianSample is the reparameterised draw mean + σ·noise.
func GaussianSample(mean, logSigma, noise float32) (y float32) { return exp(logSigma)*noise + mean }

// GaussianSampleGrad is the gradient of [GaussianSample].
func GaussianSampleGrad(logSigma, noise, dy float32) (dmean, dlogSigma float32) {
	return dy, exp(logSigma) * noise * dy
}

// GaussianKL is KL(N(mean, σ²) ‖ N(0, 1/precision)). The offset is ln(1/√precision) − ½.
func GaussianKL(mean, logSigma float32, precision, offset Setting) (y float32) {
	return 0.5*precision*(mean*mean+exp(2*logSigma)) + (offset - logSigma)
}

// GaussianKLGrad is the gradient of [GaussianKL].
func GaussianKLGrad(mean, logSigma, dy float32, precision Setting) (dmean, dlogSigma float32) {
	return precision * mean * dy, (precision*exp(2*logSigma) - 1) * dy
}

// Concrete is the relaxed Bernoulli draw, from logistic noise. Sharpness is 1/temperature.
func Concrete(logit, noise float32, sharpness Setting) (y float32) {
	return sigmoid((logit + noise) * sharpness)
}

// ConcreteGrad is the gradient of [Concrete].
func ConcreteGrad(y, dy float32, sharpness Setting) (dlogit float32) {
	return y * (1 - y) * sharpness * dy
}

// chances returns σ(x) and σ(−x), each to full relative precision, from the exponential that softplus uses too.
func chances(x float32) (yes, no float32) {
	e := exp(-abs(x))
	likelier := 1 / (1 + e)
	return pick(x < 0, e*likelier, likelier), pick(x < 0, likelier, e*likelier)
}

// BernoulliKL is KL(Bernoulli(σ(logit)) ‖ Bernoulli(σ(prior))).
func BernoulliKL(logit, prior float32) (y float32) {
	q, _ := chances(logit)
	return q*(logit-prior) + (softplus(prior) - softplus(logit))
}

// BernoulliKLGrad is the gradient of [BernoulliKL].
func BernoulliKLGrad(logit, prior, dy float32) (dlogit, dprior float32) {
	q, rest := chances(logit)
	return q * rest * (logit - prior) * dy, (sigmoid(prior) - q) * dy
}

// Kept is the probability σ(logit), or 0 if that is below the threshold.
func Kept(logit float32, threshold Setting) (y float32) {
	return pick(sigmoid(logit) < threshold, 0, sigmoid(logit))
}

// Compete is a block of two units: each keeps its relaxed share of the win.
func Compete(a, b, noise float32, sharpness Setting) (ya, yb float32) {
	share := Concrete(a-b, noise, sharpness)
	return a * share, b * (1 - share)
}

// CompeteGrad is the gradient of [Compete].
func CompeteGrad(a, b, noise, dya, dyb float32, sharpness Setting) (da, db float32) {
	share := Concrete(a-b, noise, sharpness)
	lead := ConcreteGrad(share, a*dya-b*dyb, sharpness)
	return share*dya + lead, (1-share)*dyb - lead
}

// CompeteKL is the KL of a two-unit block's winner from the uniform prior.
func CompeteKL(a, b float32) (y float32) {
	q, _ := chances(a - b)
	return q*(a-b) + (math.Ln2 - softplus(a-b))
}

// CompeteKLGrad is the gradient of [CompeteKL].
func CompeteKLGrad(a, b, dy float32) (da, db float32) {
	q, rest := chances(a - b)
	return q * rest * (a - b) * dy, -(q * rest * (a - b) * dy)
}

// LogComplement is ln(1 − eˣ) for x below 0. It takes an x above −1e-30 as that number, so it stays finite.
func LogComplement(x float32) (y float32) {
	x = atMost(-1e-30, x)
	return pick(x < -math.Ln2, log1p(-exp(x)), log(-expm1(x)))
}

// LogComplementGrad is the gradient of [LogComplement].
func LogComplementGrad(x, dy float32) (dx float32) {
	x = atMost(-1e-30, x)
	return exp(x) / expm1(x) * dy
}

// Harmonic is the harmonic number H(x) = γ + ψ(x + 1), for x of at least 0.
// It sums four terms, and takes the rest from the asymptotic series.
func Harmonic(x float32) (y float32) {
	const gamma = 0.57721566490153286
	r := 1 / (x + 5)
	q := r * r
	return log(x+5) + gamma - r*0.5 - q*(1.0/12+q*(-1.0/120+q*(1.0/252))) - (1/(x+1) + 1/(x+2) + 1/(x+3) + 1/(x+4))
}

// HarmonicGrad is the gradient of [Harmonic].
func HarmonicGrad(x, dy float32) (dx float32) {
	r := 1 / (x + 5)
	q := r * r
	tail := r + q*(0.5+r*(1.0/6+q*(-1.0/30+q*(1.0/42))))
	return (tail + 1/Square(x+1) + 1/Square(x+2) + 1/Square(x+3) + 1/Square(x+4)) * dy
}
