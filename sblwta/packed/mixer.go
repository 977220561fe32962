package packed

import "math/bits"

// Every probability comes from integer arithmetic, so that all machines read a file alike.
// Logits, logarithms and features are in 256ths, and logits are to base 2.
const (
	unit     = 256
	maxLogit = 12 * unit
)

// logs[i] is log₂(1 + i/256), found a bit at a time by squaring.
var logs = func() (table [256]uint8) {
	for i := range table {
		x := uint64(256+i) << 22
		for range 8 {
			x = x * x >> 30
			table[i] = table[i]<<1 | uint8(x>>31)
			x >>= x >> 31
		}
	}
	return table
}()

// log2 returns the logarithm of x ≥ 1.
func log2(x int64) int32 {
	zeros := bits.LeadingZeros64(uint64(x))
	return int32(63-zeros)*unit + int32(logs[uint8(uint64(x)<<(zeros&63)>>55)])
}

// chances holds the probability of every fourth logit.
var chances = func() (table [2 * maxLogit / 4]uint16) {
	const (
		ratio     = 4248701965 // 2³² · 2^(−4/256)
		halfRatio = 4271771996 // its square root, for the middle of the first interval
	)
	against := uint64(halfRatio)
	for i := range len(table) / 2 {
		p := (one << 32) / (1<<32 + against)
		table[len(table)/2+i], table[len(table)/2-1-i] = uint16(p), uint16(one-p)
		against = against * ratio >> 32
	}
	return table
}()

// chance returns 1 / (1 + 2^−logit).
func chance(logit int32) int32 {
	return int32(chances[(min(max(logit, -maxLogit), maxLogit-1)+maxLogit)>>2])
}

// counter counts how often a decision was false and true.
type counter [2]int32

// logit is the Krichevsky–Trofimov estimate.
func (n *counter) logit() int32 { return log2(2*int64(n[1])+1) - log2(2*int64(n[0])+1) }

func (n *counter) add(b bool) { n[count(b)]++ }

// code codes a decision from the counts alone.
func (n *counter) code(c *coder, b bool) bool {
	b = c.bit(b, chance(n.logit()))
	n.add(b)
	return b
}

// surplus compares how often a decision was true with how often that was expected.
type surplus struct{ seen, expected int64 }

// log is the logarithm of their ratio, which tends to 0 while both are small.
func (s *surplus) log() int32 { return log2(s.seen+2*one) - log2(s.expected+2*one) }

func (s *surplus) add(b bool, p int32) {
	s.seen += int64(count(b)) * one
	s.expected += int64(p)
}

// mean is a running mean that starts as if it had seen some zeros.
type mean struct{ sum, n int32 }

func (m *mean) value() int32 { return m.sum / (m.n + 6) }
func (m *mean) add(v int32)  { m.sum, m.n = m.sum+v, m.n+1 }

const (
	maxFeatures = 16

	// A weight's learning rate is gain/(inertia + curvature) + drift: a Newton step, which learns from the
	// first few hundred decisions, and a floor that follows a layer whose parts differ.
	gain    = 2 << 16 // in 65,536ths
	inertia = 16
	drift   = 32 // in 65,536ths
	refresh = 16 // the decisions for which the rates stay the same
)

// mixer is a logistic regression that learns as it codes.
type mixer struct {
	weights   [maxFeatures]int64 // in 2⁻²⁴ths
	rates     [maxFeatures]int64
	curvature [maxFeatures]int64 // Σ p(1−p)·feature², in 2⁻³²ths
	decisions uint
	logit     int32 // that of the last decision
}

// newMixer returns a mixer that starts from weights given in hundredths.
func newMixer(weights ...int64) (m mixer) {
	for i, w := range weights {
		m.weights[i] = w << 24 / 100
	}
	return m
}

// relearn keeps the weights, but lets them move as fast as at first.
func (m *mixer) relearn() { *m = mixer{weights: m.weights} }

func (m *mixer) code(c *coder, b bool, features []int32) bool {
	if m.decisions%refresh == 0 {
		for i := range features {
			m.rates[i] = gain/(inertia+m.curvature[i]>>32) + drift
		}
	}
	m.decisions++
	weights, rates, curvature := m.weights[:len(features)], m.rates[:len(features)], m.curvature[:len(features)]
	var sum int64
	for i, x := range features {
		sum += weights[i] * int64(x)
	}
	m.logit = int32(min(max(sum>>24, -maxLogit), maxLogit))
	p := int64(chance(m.logit))
	b = c.bit(b, int32(p))
	miss, variance := int64(count(b))*one-p, p*(one-p)>>16
	for i, feature := range features {
		x := int64(feature)
		weights[i] += miss * x * rates[i] >> 16
		curvature[i] += variance * x * x
	}
	return b
}
