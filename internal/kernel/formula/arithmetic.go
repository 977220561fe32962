package formula

// Copy is x.
func Copy(x float32) (y float32) { return x }

// Fill spreads one value over each row.
func Fill(x PerRow) (y float32) { return x }

// Add is a + b.
func Add(a, b float32) (y float32) { return a + b }

// Sub is a − b.
func Sub(a, b float32) (y float32) { return a - b }

// SubGrad is the gradient of [Sub].
func SubGrad(dy float32) (da, db float32) { return dy, -dy }

// Mul is a·b.
func Mul(a, b float32) (y float32) { return a * b }

// MulGrad is the gradient of [Mul].
func MulGrad(a, b, dy float32) (da, db float32) { return dy * b, dy * a }

// Select is x where chosen is above 0, and otherwise 0, even if x is infinite.
func Select(x, chosen float32) (y float32) { return pick(chosen > 0, x, 0) }

// SelectGrad is the gradient of [Select].
func SelectGrad(chosen, dy float32) (dx float32) { return Select(dy, chosen) }

// Div is a / b.
func Div(a, b float32) (y float32) { return a / b }

// Max is the larger of a and b, or NaN if either is.
func Max(a, b float32) (y float32) { return pick(a != a, a, atLeast(a, b)) } // a != a finds NaN

// Less is 1 where a < b, and otherwise 0.
func Less(a, b float32) (y float32) { return pick(a < b, 1, 0) }

// LessEqual is 1 where a ≤ b, and otherwise 0.
func LessEqual(a, b float32) (y float32) { return pick(a <= b, 1, 0) }

// Equal is 1 where a = b, and otherwise 0.
func Equal(a, b float32) (y float32) { return pick(a == b, 1, 0) }

// Affine is scale·x + shift.
func Affine(x float32, scale, shift Setting) (y float32) { return scale*x + shift }

// AffineGrad is the gradient of [Affine].
func AffineGrad(dy float32, scale Setting) (dx float32) { return scale * dy }

// Mix is a weighted sum of two values.
func Mix(a, b float32, wa, wb Setting) (y float32) { return wa*a + wb*b }

// Blend is a weighted sum of four pixels.
func Blend(a, b, c, d float32, wa, wb, wc, wd Setting) (y float32) { return wa*a + wb*b + wc*c + wd*d }

// Square is x².
func Square(x float32) (y float32) { return x * x }

// SquareGrad is the gradient of [Square].
func SquareGrad(x, dy float32) (dx float32) { return 2 * x * dy }

// Abs is |x|.
func Abs(x float32) (y float32) { return abs(x) }

// Inverse is 1 / x.
func Inverse(x float32) (y float32) { return 1 / x }

// Sqrt is √x.
func Sqrt(x float32) (y float32) { return sqrt(x) }

// Exp is eˣ. It is 0 below −87.6 and infinite above 88.3.
func Exp(x float32) (y float32) { return exp(x) }

// ExpGrad is the gradient of [Exp].
func ExpGrad(y, dy float32) (dx float32) { return y * dy }

// Expm1 is eˣ − 1, accurate near 0.
func Expm1(x float32) (y float32) { return pick(x > 20, exp(x), expm1(x)) }

// Log is ln x.
func Log(x float32) (y float32) { return logAnywhere(x, log(x)) }

// LogGrad is the gradient of [Log].
func LogGrad(x, dy float32) (dx float32) { return dy / x }

// Log1p is ln(1 + x), accurate near 0.
func Log1p(x float32) (y float32) { return logAnywhere(1+x, log1p(x)) }
