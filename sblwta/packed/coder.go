package packed

import (
	"math"
	"math/bits"
)

// coder is a binary range coder that either writes or reads. Each method takes the value to write,
// which a reader ignores, and returns the value written or read, so that one piece of code
// describes both directions of the format.
type coder struct {
	low, high uint32 // the range, both ends included
	reading   bool
	window    uint32 // a reader's next four bytes
	data      []byte
	settled   int // the bytes that have left the range
}

// one is the probability 1.
const one = 1 << 16

func newWriter(header []byte) *coder { return &coder{high: math.MaxUint32, data: header} }

func newReader(data []byte) *coder {
	c := &coder{high: math.MaxUint32, reading: true, data: data}
	for i := range 4 {
		c.feed(i)
	}
	return c
}

// feed shifts byte i into the window. Zeros follow the data.
func (c *coder) feed(i int) {
	c.window <<= 8
	if i < len(c.data) {
		c.window |= uint32(c.data[i])
	}
}

// finish returns what was written. One byte is enough to point into the last range.
func (c *coder) finish() []byte { return append(c.data, byte(c.low>>24)+1) }

// overrun reports whether a reader has used more data than there is.
func (c *coder) overrun() bool { return c.reading && c.settled >= len(c.data) }

// bit codes a decision that is true with the probability 0 < p < one.
func (c *coder) bit(b bool, p int32) bool {
	middle := c.low + uint32(uint64(c.high-c.low)*uint64(p)/one)
	if c.reading {
		b = c.window <= middle
	}
	if b {
		c.high = middle
	} else {
		c.low = middle + 1
	}
	for c.low>>24 == c.high>>24 {
		if c.reading {
			c.feed(c.settled + 4)
		} else {
			c.data = append(c.data, byte(c.low>>24))
		}
		c.low, c.high = c.low<<8, c.high<<8|0xff
		c.settled++
	}
	return b
}

func (c *coder) flag(b bool) bool { return c.bit(b, one/2) }

// bits codes the low n bits of v, the highest first.
func (c *coder) bits(v, n int) (out int) {
	for n--; n >= 0; n-- {
		out = out<<1 | count(c.flag(v>>n&1 == 1))
	}
	return out
}

// unary codes 0 ≤ v ≤ most.
func (c *coder) unary(v, most int) (out int) {
	for out < most && c.flag(v > out) {
		out++
	}
	return out
}

// number codes least ≤ v < 2²⁹ in the exponential Golomb code that takes order+1 bits for the first 2^order values.
func (c *coder) number(v, least, order int) int {
	v += 1<<order - least
	n := order + c.unary(bits.Len(uint(v))-1-order, 29-order)
	return 1<<n + c.bits(v, n) - 1<<order + least
}

// signed codes a number that is near a guess.
func (c *coder) signed(v, guess, order int) int {
	if c.flag(v < guess) {
		return guess - c.number(guess-v, 1, order)
	}
	return c.number(v, guess, order)
}

// count is 1 for true and 0 for false.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
