package packed

import (
	"errors"
	"math"
	"math/bits"
	"strconv"

	"github.com/x/apcn/prep"
)

// codeStructure writes or reads all of a network but its weights and biases. A reader's network starts empty.
func (n *Network) codeStructure(c *coder) error {
	codeInput(c, &n.Input)
	if err := n.codeClasses(c); err != nil {
		return err
	}
	if err := codeLength(c, &n.Layers, "the number of layers", MaxLayers, 1); err != nil {
		return err
	}
	before := Layer{Units: 2, Activation: LWTA, Precision: Precision{Step: 0.125}}
	for i := range n.Layers {
		l := &n.Layers[i]
		last := i == len(n.Layers)-1
		if last {
			before = Layer{Units: 1, Precision: before.Precision}
		}
		l.codeKind(c, &before)
		if last && c.flag(l.Blocks == len(n.Classes)) {
			l.Blocks = len(n.Classes)
		} else {
			l.Blocks = c.number(l.Blocks, 1, 4)
		}
		l.Precision = codePrecision(c, l.Precision, before.Precision)
		before = *l
	}
	if c.overrun() {
		return errShort
	}
	return n.validateStructure()
}

var errShort = errors.New("the data ends before the network does")

// codeLength codes the length of a list that is not empty, and makes a reader's list that long.
func codeLength[T any](c *coder, list *[]T, name string, most, order int) error {
	length := c.number(len(*list), 1, order)
	err := within(name, length, 1, most)
	if err == nil && c.reading {
		*list = make([]T, length)
	}
	return err
}

func codeInput(c *coder, spec *prep.Spec) {
	s := &spec.Shape
	s.Height = c.number(s.Height, 1, 5)
	if c.flag(s.Width == s.Height) {
		s.Width = s.Height
	} else {
		s.Width = c.number(s.Width, 1, 5)
	}
	s.Channels = c.number(s.Channels, 1, 0)
	spec.Kind = prep.Kind(c.unary(int(spec.Kind), math.MaxUint8))
}

func (n *Network) codeClasses(c *coder) error {
	if err := codeLength(c, &n.Classes, "the number of classes", MaxClasses, 4); err != nil {
		return err
	}
	numbered := true
	for i, name := range n.Classes {
		numbered = numbered && name == strconv.Itoa(i)
	}
	numbered = c.flag(numbered)
	var letters [256]counter // a binary tree over the bits of a byte
	for i, name := range n.Classes {
		if numbered {
			n.Classes[i] = strconv.Itoa(i)
			continue
		}
		length := c.number(len(name), 0, 3)
		if c.overrun() {
			return errShort
		}
		if err := within("the length of a class name", length, 0, MaxClassName); err != nil {
			return err
		}
		text := make([]byte, length)
		copy(text, name)
		for j, letter := range text {
			node := 1
			for bit := 7; bit >= 0; bit-- {
				node = 2*node + count(letters[node].code(c, letter>>bit&1 == 1))
			}
			text[j] = byte(node)
		}
		n.Classes[i] = string(text)
	}
	return nil
}

// codeKind codes the windows and the competition, each in one bit if they are as in the layer before.
func (l *Layer) codeKind(c *coder, before *Layer) {
	if c.flag(l.Kernel == before.Kernel && l.Pad == before.Pad && l.Pool == before.Pool) {
		l.Kernel, l.Pad, l.Pool = before.Kernel, before.Pad, before.Pool
	} else if c.flag(l.Kernel > 0) {
		l.Kernel, l.Pad = c.number(l.Kernel, 1, 2), c.number(l.Pad, 0, 0)
		if p := &l.Pool; c.flag(p.Size > 0) {
			p.Size, p.Stride, p.Pad = c.number(p.Size, 1, 1), c.number(p.Stride, 1, 1), c.number(p.Pad, 0, 0)
		}
	}
	if c.flag(l.Activation == before.Activation && l.Units == before.Units) {
		l.Activation, l.Units = before.Activation, before.Units
	} else {
		l.Activation, l.Units = Activation(c.bits(int(l.Activation), 3)), c.number(l.Units, 1, 1)
	}
}

func codePrecision(c *coder, p, before Precision) Precision {
	if c.flag(p == before) {
		return before
	}
	if !c.flag(p.uniform()) {
		return Precision{Bits: c.number(p.Bits, 0, 2)}
	}
	step := math.Float32bits(p.Step)
	exponent := c.signed(int(step>>significandBits), usualExponent, 1)
	width := min(c.number(significandBits-bits.TrailingZeros32(step|1<<significandBits), 0, 2), significandBits)
	dropped := significandBits - width
	return Precision{Step: math.Float32frombits(uint32(exponent<<significandBits | c.bits(int(step>>dropped), width)<<dropped))}
}
