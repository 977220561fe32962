package packed

import (
	"fmt"
	"math"
)

// Precision is how a layer's weights are stored: as whole multiples of Step if that is set,
// and otherwise as floating-point numbers with Bits significand bits.
type Precision struct {
	// Bits is from 0, which leaves powers of two, to 23, which leaves float32. Sign and exponent come on top.
	Bits int
	// Step is stored exactly, so a short significand saves two bytes: Precision{Bits: 4}.Round(step).
	// No weight may be more than 2²² steps, and no bias more than 2²⁰.
	Step float32
}

const (
	significandBits = 23
	maxExponent     = 254 // of a finite float32, as it is stored
	multipleBits    = 22  // float32 tells multiples of any step apart up to 2²²
	minStep         = 0x1p-100

	biasBits     = 7 // a bias has at least this many significand bits
	biasFineness = 2 // or a step that is halved this many times
)

// Round returns the nearest weight that a file can hold. Denormal numbers become 0.
// A value that [Network.Validate] would refuse is returned as it is.
func (p Precision) Round(w float32) float32 {
	code, ok := p.encode(w)
	switch {
	case !ok:
		return w
	case code == 0:
		return 0
	}
	return p.decode(code)
}

// RoundBias is Round for a bias, which has a quarter of the step, or at least 7 significand bits.
// The file does not pay for the finer step if the biases are all multiples of Step or of half of it.
func (p Precision) RoundBias(b float32) float32 { return p.bias().Round(b) }

// Rounded returns a copy of the network with the weights and biases that its file holds.
func (n *Network) Rounded() *Network {
	n = n.clone()
	for _, l := range n.Layers {
		for i, w := range l.Weights {
			l.Weights[i] = l.Precision.Round(w)
		}
		for i, b := range l.Bias {
			l.Bias[i] = l.Precision.RoundBias(b)
		}
	}
	return n
}

func (p Precision) bias() Precision {
	if p.uniform() {
		return Precision{Step: p.Step / (1 << biasFineness)}
	}
	return Precision{Bits: max(p.Bits, biasBits)}
}

func (p Precision) uniform() bool { return p.Step != 0 }

// encode returns the signed integer that stands for w in a file, if there is one. Its magnitude
// is the number of steps, or the exponent followed by the significand.
func (p Precision) encode(w float32) (code int32, ok bool) {
	if w == 0 {
		return 0, true
	}
	if p.uniform() {
		steps := math.RoundToEven(float64(w) / float64(p.Step))
		return int32(steps), math.Abs(steps) <= 1<<multipleBits && finite(float32(steps)*p.Step)
	}
	if !finite(w) || p.Bits < 0 || p.Bits > significandBits {
		return 0, false
	}
	magnitude, dropped := math.Float32bits(w)&math.MaxInt32, significandBits-p.Bits
	if magnitude>>significandBits == 0 {
		return 0, true
	}
	code = int32((magnitude + 1<<dropped>>1) >> dropped)
	ok = code>>p.Bits <= maxExponent
	if w < 0 {
		code = -code
	}
	return code, ok
}

func (p Precision) decode(code int32) float32 {
	if p.uniform() {
		return float32(code) * p.Step
	}
	w := math.Float32frombits(uint32(abs(code)) << (significandBits - p.Bits))
	if code < 0 {
		return -w
	}
	return w
}

func (p Precision) validate() error {
	switch {
	case !p.uniform():
		return within("Precision.Bits", p.Bits, 0, significandBits)
	case p.Bits != 0:
		return fmt.Errorf("the precision has both %d bits and a step of %g", p.Bits, p.Step)
	case !finite(p.Step) || p.Step < minStep:
		return fmt.Errorf("the step is %g, but must be finite and at least %.1g", p.Step, minStep)
	}
	return nil
}

// holds reports the first of the values that has no code.
func (p Precision) holds(name string, values []float32) error {
	for i, v := range values {
		if v == 0 {
			continue
		}
		if !finite(v) {
			return fmt.Errorf("%s %d is %g", name, i, v)
		}
		if _, ok := p.encode(v); !ok {
			return fmt.Errorf("%s %d is %g, which is too large for the layer's precision", name, i, v)
		}
	}
	return nil
}

func finite(v float32) bool { return math.Float32bits(v)<<1>>(significandBits+1) <= maxExponent }

func abs(v int32) int32 { return max(v, -v) }
