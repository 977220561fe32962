package packed

import (
	"errors"
	"fmt"
)

// The limits of a network, and so of a file.
const (
	MaxLayers      = 64
	MaxClasses     = 1 << 16
	MaxClassName   = 1 << 10 // bytes
	MaxWindow      = 64      // the side of a kernel, and the size and stride of a pool
	MaxColumns     = 1 << 16 // Blocks·Units
	MaxWeights     = 1 << 26 // in all layers, the omitted ones included
	MaxActivations = 1 << 24 // values that a layer holds for one input
)

// Validate reports why the network cannot be packed or run.
func (n *Network) Validate() error {
	if err := n.validate(); err != nil {
		return fmt.Errorf("packed: %w", err)
	}
	return nil
}

func (n *Network) validate() error {
	if err := n.validateStructure(); err != nil {
		return err
	}
	in := n.input()
	for i := range n.Layers {
		l := &n.Layers[i]
		if err := l.validateValues(in); err != nil {
			return fmt.Errorf("layer %d: %w", i, err)
		}
		in = l.output(in)
	}
	return nil
}

// validateStructure checks all but the weights and biases, which a reader has yet to allocate.
func (n *Network) validateStructure() error {
	if err := errors.Join(
		n.Input.Validate(),
		within("the number of classes", len(n.Classes), 1, MaxClasses),
		within("the number of layers", len(n.Layers), 1, MaxLayers),
	); err != nil {
		return err
	}
	for i, name := range n.Classes {
		if len(name) > MaxClassName {
			return fmt.Errorf("the name of class %d has %d bytes, more than the limit of %d", i, len(name), MaxClassName)
		}
	}
	in, weights := n.input(), 0.0
	for i := range n.Layers {
		l := &n.Layers[i]
		if err := l.validateStructure(in); err != nil {
			return fmt.Errorf("layer %d: %w", i, err)
		}
		if weights += volume(l.field(in).size(), l.columns()); weights > MaxWeights {
			return fmt.Errorf("layer %d brings the weights to %.0f, more than the limit of %d", i, weights, MaxWeights)
		}
		in = l.output(in)
	}
	if n.Layers[len(n.Layers)-1].Kernel != 0 {
		return errors.New("the last layer is a convolution, but must be dense")
	}
	if in.c != len(n.Classes) {
		return fmt.Errorf("the last layer has %d outputs, but there are %d classes", in.c, len(n.Classes))
	}
	return nil
}

func (l *Layer) validateStructure(in shape) error {
	if err := errors.Join(
		within("Kernel", l.Kernel, 0, MaxWindow),
		within("Pad", l.Pad, 0, max(0, l.Kernel-1)),
		within("Blocks", l.Blocks, 1, MaxColumns),
		within("Units", l.Units, 1, max(1, MaxColumns/max(1, l.Blocks))),
		l.Pool.validate(),
		l.Precision.validate(),
	); err != nil {
		return err
	}
	padded, product := in.padded(l.Pad), l.product(in)
	pooled := product.padded(l.Pool.Pad)
	// A convolution holds Kernel shifted copies of its input.
	values := max(volume(max(1, l.Kernel), padded.h, padded.w, padded.c), volume(pooled.h, pooled.w, pooled.c))
	switch {
	case l.Activation > LWTAMaps:
		return fmt.Errorf("unknown activation %d", l.Activation)
	case !l.Activation.competes() && l.Units != 1:
		return fmt.Errorf("%v takes 1 unit in a block, got %d", l.Activation, l.Units)
	case l.Kernel == 0 && l.Activation == LWTAMaps:
		return errors.New("a dense layer has no feature maps for LWTAMaps")
	case l.Kernel == 0 && l.Pool != Pool{}:
		return errors.New("a dense layer has no feature maps to pool")
	case min(product.h, product.w) < 1:
		return fmt.Errorf("a kernel of %d does not fit the padded input %v", l.Kernel, padded)
	case min(pooled.h, pooled.w) < l.Pool.Size:
		return fmt.Errorf("a pool of %d does not fit the padded maps %v", l.Pool.Size, pooled)
	case values > MaxActivations:
		return fmt.Errorf("one input takes %.0f values, more than the limit of %d", values, MaxActivations)
	}
	return nil
}

func (p Pool) validate() error {
	if p == (Pool{}) {
		return nil
	}
	return errors.Join(
		within("Pool.Size", p.Size, 1, MaxWindow),
		within("Pool.Stride", p.Stride, 1, MaxWindow),
		within("Pool.Pad", p.Pad, 0, max(0, p.Size-1)),
	)
}

func (l *Layer) validateValues(in shape) error {
	rows, columns := l.field(in).size(), l.columns()
	if len(l.Weights) != rows*columns {
		return fmt.Errorf("there are %d weights, but (%d, %d) takes %d", len(l.Weights), rows, columns, rows*columns)
	}
	if len(l.Bias) != columns {
		return fmt.Errorf("there are %d biases for %d columns", len(l.Bias), columns)
	}
	return errors.Join(l.Precision.holds("weight", l.Weights), l.Precision.bias().holds("bias", l.Bias))
}

func within(name string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %d, but must be from %d to %d", name, value, least, most)
	}
	return nil
}

// volume multiplies sizes without overflowing.
func volume(sizes ...int) float64 {
	v := 1.0
	for _, s := range sizes {
		v *= float64(s)
	}
	return v
}
