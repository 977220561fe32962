package packed

import "math/bits"

const (
	usualExponent = 124 // that of 1/8, as float32 stores it
	exponentReach = 8   // exponents further than this from the pivot share their counts
	modelledBits  = 2   // the leading significand bits that are predicted; the others are as good as random
)

// ordinal counts the answers to one question of the form "is the magnitude at least this?":
// all of them, and apart by the answer for the block's last weight.
type ordinal struct {
	all     counter
	byRival [3]counter
}

// codeMagnitude codes the magnitude of a code: its exponent in steps from the pivot, then its
// significand. The first two features are filled in here.
func (m *matrix) codeMagnitude(magnitude, rival int32, features []int32) int32 {
	atLeast := func(threshold int32, mixer *mixer, counts *ordinal) bool {
		apart := &counts.byRival[count(rival > 0)+count(rival >= threshold)]
		features[0] = counts.all.logit()
		features[1] = apart.logit() - features[0]
		b := mixer.code(m.coder, magnitude >= threshold, features)
		counts.all.add(b)
		apart.add(b)
		return b
	}
	slot := func(e int) int { return min(max(e-m.pivot+exponentReach, 0), 2*exponentReach-1) }
	reaches := func(e int) bool {
		first, _ := m.precision.binade(e)
		return atLeast(first, &m.exponent, &m.exponentCounts[slot(e)])
	}

	least, most := m.precision.exponents()
	e := m.pivot
	for e > least && !reaches(e) {
		e--
	}
	if e == m.pivot {
		for e < most && reaches(e+1) {
			e++
		}
	}
	out, width := m.precision.binade(e)
	for node := 1; width > 0 && node < 1<<modelledBits; {
		width--
		b := count(atLeast(out+1<<width, &m.significand, &m.significandCounts[slot(e)][node]))
		out, node = out+int32(b)<<width, 2*node+b
	}
	return out + int32(m.bits(int(magnitude), width))
}

// exponents returns the range of the exponents of codes other than 0.
func (p Precision) exponents() (least, most int) {
	if p.uniform() {
		return 0, multipleBits
	}
	return 1, maxExponent
}

// binade returns the first magnitude that has the exponent e, and the bits that tell those apart.
func (p Precision) binade(e int) (first int32, width int) {
	if p.uniform() {
		return 1 << e, e
	}
	return int32(e) << p.Bits, p.Bits
}

func (p Precision) exponent(magnitude int32) int {
	if p.uniform() {
		return bits.Len32(uint32(magnitude)) - 1
	}
	return int(magnitude >> p.Bits)
}

// log is the exponent with a fraction.
func (p Precision) log(magnitude int32) int32 {
	if p.uniform() {
		return log2(int64(magnitude))
	}
	return int32(int64(magnitude) * unit >> p.Bits)
}

// medianExponent returns the median exponent of the values other than 0, or 0 if there are none.
func (p Precision) medianExponent(values []float32) int {
	var histogram [maxExponent + 1]int
	for _, w := range values {
		if code, _ := p.encode(w); code != 0 {
			histogram[p.exponent(abs(code))]++
		}
	}
	e := 0
	for rest := (countNonZero(values) + 1) / 2; rest > histogram[e]; e++ {
		rest -= histogram[e]
	}
	return e
}
