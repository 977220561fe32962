package packed

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

const (
	magic        = "SBL"
	version      = 1
	headerSize   = len(magic) + 1
	checksumSize = 4
)

// The causes for which a file is refused, for [errors.Is].
var (
	ErrFormat  = errors.New("not an .sbl file")
	ErrVersion = errors.New("the file is of a newer version")
	ErrDamaged = errors.New("the file is cut short or damaged")
)

// MarshalBinary returns the .sbl file of n.Rounded().
func (n *Network) MarshalBinary() ([]byte, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	c := newWriter(append([]byte(magic), version))
	if _, err := n.Rounded().code(c); err != nil {
		return nil, fmt.Errorf("packed: %w", err)
	}
	return seal(c.finish()), nil
}

func seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// UnmarshalBinary reads an .sbl file. After an error n is as it was.
func (n *Network) UnmarshalBinary(data []byte) error {
	read, _, err := unpack(data)
	if err != nil {
		return fmt.Errorf("packed: %w", err)
	}
	*n = *read
	return nil
}

// unpack returns the valid network in a file, and the bytes that each layer takes.
func unpack(data []byte) (*Network, []int, error) {
	end := len(data) - checksumSize
	switch {
	case len(data) == 0:
		return nil, nil, fmt.Errorf("%w: it is empty", ErrFormat)
	case !bytes.HasPrefix([]byte(magic), data[:min(len(data), len(magic))]):
		return nil, nil, fmt.Errorf("%w: it starts with %q", ErrFormat, data[:min(len(data), 16)])
	case end <= headerSize:
		return nil, nil, fmt.Errorf("%w: it has only %d bytes", ErrDamaged, len(data))
	case data[len(magic)] > version:
		return nil, nil, fmt.Errorf("%w: %d, and this library reads up to %d", ErrVersion, data[len(magic)], version)
	case data[len(magic)] == 0:
		return nil, nil, fmt.Errorf("%w: there is no version 0", ErrFormat)
	case binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]):
		return nil, nil, fmt.Errorf("%w: its %d bytes do not match its checksum", ErrDamaged, len(data))
	}
	n, c := new(Network), newReader(data[headerSize:end])
	sizes, err := n.code(c)
	if err == nil {
		err = n.validate()
	}
	if spare := len(c.data) - c.settled - 1; err == nil && spare > 0 {
		err = fmt.Errorf("%d bytes follow the network", spare)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return n, sizes, nil
}

// code writes a rounded network, or reads into an empty one. It returns the bytes that each layer takes.
func (n *Network) code(c *coder) (sizes []int, err error) {
	if err := n.codeStructure(c); err != nil {
		return nil, err
	}
	weights, biases := newModel(), newModel()
	in := n.input()
	feeders := in.c
	for i := range n.Layers {
		l, start := &n.Layers[i], c.settled
		if c.reading {
			l.Weights, l.Bias = make([]float32, l.field(in).size()*l.columns()), make([]float32, l.columns())
		}
		for _, m := range []*matrix{
			{model: weights, values: l.Weights, precision: l.Precision, field: l.field(in), feeders: feeders},
			{model: biases, values: l.Bias, precision: l.codeBiasPrecision(c), field: shape{1, 1, 1}, feeders: 1},
		} {
			m.coder, m.blocks, m.units = c, l.Blocks, l.Units
			if !m.code() {
				return nil, errShort
			}
		}
		sizes = append(sizes, c.settled-start)
		in, feeders = l.output(in), l.Blocks
	}
	return sizes, nil
}

// codeBiasPrecision codes how often the layer's step must be halved to hold its biases.
func (l *Layer) codeBiasPrecision(c *coder) Precision {
	p := l.Precision
	if !p.uniform() {
		return p.bias()
	}
	inexact := func(b float32) bool { return p.Round(b) != b }
	for i := 0; i < biasFineness && c.flag(slices.ContainsFunc(l.Bias, inexact)); i++ {
		p.Step /= 2
	}
	return p
}

// LayerStats is what one layer keeps, and what that costs.
type LayerStats struct {
	// Kept counts the weights that are not 0, of the Dense that the layer's shape has room for.
	Kept, Dense int
	// A convolution, whose Kernel is not 0, has Blocks·Units feature maps.
	Kernel, Blocks, Units int
	Precision             Precision
	// Bits is Precision.Bits or, with a step, the bits of the largest multiple. The sign comes on top.
	Bits int
	// Bytes is the layer's share of the file: mask, weights and biases. What the layers leave
	// holds the structure, the class names and the checksum.
	Bytes int
}

// Inspect returns the statistics of each layer of an .sbl file.
func Inspect(data []byte) ([]LayerStats, error) {
	n, sizes, err := unpack(data)
	if err != nil {
		return nil, fmt.Errorf("packed: %w", err)
	}
	stats := make([]LayerStats, len(n.Layers))
	for i, l := range n.Layers {
		stats[i] = LayerStats{
			Kept: countNonZero(l.Weights), Dense: len(l.Weights),
			Kernel: l.Kernel, Blocks: l.Blocks, Units: l.Units,
			Precision: l.Precision, Bits: l.Precision.Bits, Bytes: sizes[i],
		}
		if p := l.Precision; p.uniform() {
			largest, _ := p.encode(max(slices.Max(l.Weights), -slices.Min(l.Weights)))
			stats[i].Bits = p.exponent(largest) + 1
		}
	}
	return stats, nil
}
