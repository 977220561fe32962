package formula

// A weight on a grid lies k = mean/step steps from zero, and is omitted if k rounds to 0. Rounding has no useful
// derivative, so these gradients are not their formulas': they treat an omitted weight as one that could return.

// kept is 1 for a weight that is not omitted, and otherwise 0.
func kept(k float32) float32 { return pick(abs(k) <= 0.5, 0, 1) }

// OnGrid is a weight's mean plus noise steps, or 0 if it is omitted.
func OnGrid(mean, step, noise float32) (y float32) { return kept(mean/step) * (step*noise + mean) }

// OnGridGrad stands in for the gradient of [OnGrid].
func OnGridGrad(mean, step, noise, dy float32) (dmean, dstep float32) {
	return dy, kept(mean/step) * noise * dy
}

// Rounded is the grid point nearest to a weight's mean.
func Rounded(mean, step float32) (y float32) { return step * round(mean/step) }

// CodeLength is a smooth version of the nats that a weight takes in a file: a cost for being kept, and more for its size.
func CodeLength(mean, step, cost float32) (y float32) {
	k := abs(mean / step)
	return kept(k) * (cost*(1-exp(-k)) + log(1+k))
}

// CodeLengthGrad stands in for the gradient of [CodeLength].
func CodeLengthGrad(mean, step, cost, dy float32) (dmean, dstep float32) {
	k := abs(mean / step)
	slope := (cost*exp(-k) + 1/(1+k)) * dy / step
	return pick(mean < 0, -slope, pick(mean > 0, slope, 0)), -(kept(k) * k * slope)
}

// Steps is the number of steps between a weight's grid point and zero.
func Steps(mean float32, step Setting) (y float32) { return round(abs(mean / step)) }

// KeepingCost is the nats, its sign included, that keeping a weight takes beyond omitting it,
// if scale·x is the chance that it is kept. That chance counts as at most ½.
func KeepingCost(x float32, scale Setting) (y float32) {
	chance := atMost(0.5, scale*x)
	return log(2 * (1 - chance) / chance)
}
