package onnx

import "fmt"

// graph collects nodes and constants. A value is known by its name.
type graph struct {
	nodes     []node
	constants []message
	scope     string // the start of new names
	names     int
}

type node struct {
	operator        string
	inputs, outputs []string
	attributes      []message
}

func (g *graph) name(kind string) string {
	g.names++
	return fmt.Sprintf("%s/%s_%d", g.scope, kind, g.names)
}

func of(inputs ...string) []string { return inputs }

// apply adds a node that has one output.
func (g *graph) apply(operator string, inputs []string, attributes ...message) string {
	y := g.name(operator)
	g.nodes = append(g.nodes, node{operator, inputs, of(y), attributes})
	return y
}

// split cuts the channels of x into equal parts.
func (g *graph) split(x string, parts int) (y []string) {
	for range parts {
		y = append(y, g.name("Split"))
	}
	g.nodes = append(g.nodes, node{"Split", of(x), y, []message{channelAxis}})
	return y
}

var channelAxis = intAttribute("axis", 1)

func (g *graph) floats(kind string, values []float32, shape ...int) string {
	name := g.name(kind)
	g.constants = append(g.constants, tensorProto(name, float32Type, shape, values))
	return name
}

func (g *graph) ints(kind string, values ...int) string {
	name, wide := g.name(kind), make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	g.constants = append(g.constants, tensorProto(name, int64Type, []int{len(values)}, wide))
	return name
}

// affine adds a product and a bias. The weights are (inputs, len(bias)) if kernel is 0,
// and otherwise (kernel, kernel, channels, len(bias)), as package packed has them.
func (g *graph) affine(x string, weights, bias []float32, kernel, pad int) string {
	columns := len(bias)
	rows := len(weights) / columns
	if kernel == 0 {
		return g.apply("Gemm", of(x, g.floats("weights", weights, rows, columns), g.floats("bias", bias, columns)))
	}
	taps := kernel * kernel
	channels, filters := rows/taps, make([]float32, len(weights))
	for i, w := range weights {
		row, column := i/columns, i%columns
		filters[(column*channels+row%channels)*taps+row/channels] = w
	}
	return g.apply("Conv", of(x, g.floats("weights", filters, columns, channels, kernel, kernel), g.floats("bias", bias, columns)),
		intsAttribute("kernel_shape", kernel, kernel), intsAttribute("pads", pad, pad, pad, pad))
}

// encode returns the graph, whose last node gives the output.
func (g *graph) encode(input, output message) message {
	g.nodes[len(g.nodes)-1].outputs = of(outputName)
	nodes := make([]message, len(g.nodes))
	for i, n := range g.nodes {
		nodes[i] = nodeProto(n.operator, n.inputs, n.outputs, n.attributes)
	}
	return graphProto("sblwta", nodes, g.constants, input, output)
}
