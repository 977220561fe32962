package formula

// round is the whole number nearest to x, for |x| below 2²².
func round(x float32) float32 {
	const magic = 0x1.8p23 // adding it pushes the fraction out of the significand
	return (x + magic) - magic
}

// Clamp limits x to the range from 0 to 1.
func Clamp(x float32) (y float32) { return atMost(1, atLeast(0, x)) }

// Snap is the nearest to x of the points −limit, −limit + step, … up to limit, and the lower of two that are as near.
func Snap(x, limit, step float32) (y float32) {
	return round((atMost(limit, atLeast(-limit, x))+limit)/step-0x1p-10)*step - limit
}

// Uncovered is what remains of a share x when another share of it is covered.
func Uncovered(x, cover float32) (y float32) { return x * (1 - cover) }

// UncoveredGrad is the gradient of [Uncovered].
func UncoveredGrad(x, cover, dy float32) (dx, dcover float32) { return (1 - cover) * dy, -(x * dy) }

// LogisticLoss is the weighted cross-entropy of σ(logit) for a target from 0 to 1.
func LogisticLoss(logit, target, weight float32) (y float32) {
	return weight * (softplus(logit) - target*logit)
}

// LogisticLossGrad is the gradient of [LogisticLoss].
func LogisticLossGrad(logit, target, weight, dy float32) (dlogit float32) {
	return weight * (sigmoid(logit) - target) * dy
}
