package viz

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// Axis describes one axis of a [Chart].
type Axis struct {
	Label string
	// Log makes the scale logarithmic.
	Log bool
}

// holds reports whether v has a place on the axis. The limits keep ranges and ticks finite.
func (a Axis) holds(v float64) bool {
	const limit = 1e150
	return math.Abs(v) < limit && (!a.Log || v > 1/limit)
}

// widen returns a range that contains lo to hi and is wide enough to have ticks.
func (a Axis) widen(lo, hi float64) (from, to float64) {
	switch size := max(math.Abs(lo), math.Abs(hi)); {
	case lo > hi: // no values
		return 1, 10
	case !a.Log && size < 1e-150:
		return -1, 1
	case hi-lo <= 1e-9*size:
		return lo - size/10, hi + size/10
	}
	return lo, hi
}

// linearTicks returns about five round numbers between lo and hi.
func linearTicks(lo, hi float64) (ticks []plot.Tick) {
	step := math.Pow10(int(math.Floor(math.Log10((hi - lo) / 3))))
	for _, factor := range []float64{5, 2} {
		if (hi-lo)/(step*factor) >= 3 {
			step *= factor
			break
		}
	}
	for k := math.Ceil(lo/step - 1e-6); k <= hi/step+1e-6; k++ {
		ticks = append(ticks, tick(min(max(k*step, lo), hi), k*step))
	}
	return ticks
}

// logTicks labels powers of ten, and numbers between them when the range is short.
func logTicks(lo, hi float64) (ticks []plot.Tick) {
	decades := math.Log10(hi) - math.Log10(lo)
	if decades < 1 {
		return linearTicks(lo, hi)
	}
	factors := []float64{1}
	if decades < 3 {
		factors = []float64{1, 2, 5}
	}
	stride := int(decades/8) + 1
	for e := int(math.Floor(math.Log10(lo))); math.Pow10(e) <= hi; e += stride {
		for _, factor := range factors {
			if v := factor * math.Pow10(e); lo <= v && v <= hi {
				ticks = append(ticks, tick(v, v))
			}
		}
	}
	return ticks
}

func tick(at, value float64) plot.Tick {
	if value == 0 {
		return plot.Tick{Value: at, Label: "0"} // never "-0"
	}
	return plot.Tick{Value: at, Label: strconv.FormatFloat(value, 'g', 12, 64)}
}
