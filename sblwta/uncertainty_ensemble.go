package sblwta

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/internal/model"
	"github.com/x/apcn/internal/op"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta/packed"
)

// Ensemble is a number of networks drawn from a posterior, whose predictions it averages. It is safe for concurrent use.
//
// A draw has Gaussian weights, gates that are open or closed, and one winner in each block, chosen with the
// probabilities softmax(Contrast·h). Gridded weights vary about those of the file, and plain ones not at all.
//
// Every image meets the same draws, and the same noise for the winners. So on one kind of CPU
// an image gives the same bits alone or anywhere in a batch, at any thread count.
type Ensemble struct {
	input    prep.Spec
	classes  []string
	contrast float64
	layers   Stack            // without the blocks that no draw can need
	draws    [][]drawnWeights // (draws, layers)
	noise    *nn.Store        // only its seed is used
	graphs   model.Cache[int, *drawGraph]
}

// drawnWeights holds a layer's weights (inputs, Units·Blocks), behind their gates, and its bias.
type drawnWeights struct{ weights, bias []float32 }

// maxDraws bounds an ensemble's memory. With that many, a mean probability has a standard error below 0.01.
const maxDraws = 1 << 12

// Ensemble draws networks from the present posterior; a few dozen are usual. Later training does not change them.
// The same seed gives the same draws. Each takes four bytes for each weight of the blocks that pruning has left.
func (m *Model) Ensemble(draws int, seed uint64) (*Ensemble, error) {
	if draws < 1 || draws > maxDraws {
		return nil, fmt.Errorf("sblwta: draws is %d, want 1 to %d", draws, maxDraws)
	}
	m.weights.RLock()
	defer m.weights.RUnlock()
	stored := m.gather(rounded)
	if _, err := m.config.fit(stored); err != nil {
		return nil, err
	}
	stored = stored.Rounded()
	c := m.Config()
	e := &Ensemble{
		input: c.Input, classes: c.Classes, contrast: cmp.Or(c.Contrast, 1), layers: c.Layers,
		draws: make([][]drawnWeights, draws), noise: nn.NewStore(seed),
	}
	layers := make([]posterior, len(c.Layers))
	for i := range layers {
		p := m.posterior(i)
		if p.logSigma == nil {
			// The file's bias holds the Centre, but the weights vary about it as they did in training.
			p.mean, p.bias = stored.Layers[i].Weights, stored.Layers[i].Bias
			addColumns(p.bias, p.mean, p.Centre)
		}
		if p.Weights == Gridded {
			p.logSigma = p.gridDeviations()
		}
		layers[i] = p
	}
	needed := neededBlocks(layers)
	for i, p := range layers {
		full := drawnWeights{make([]float32, len(p.mean)), make([]float32, len(p.bias))}
		for d := range e.draws {
			p.drawInto(full, kernel.Fold(kernel.Fold(seed, uint64(d)), uint64(i)))
			e.draws[d] = append(e.draws[d], full.within(needed[i], needed[i+1]))
		}
		e.layers[i].Blocks = len(e.draws[0][i].bias) / p.Units
	}
	return e, nil
}

// gridDeviations returns the logarithm of the deviation of each of a layer's Gridded weights. One that is omitted has none.
func (p posterior) gridDeviations() []float32 {
	logSigma := slices.Repeat([]float32{-certain}, len(p.mean))
	for i, w := range p.mean {
		if w != 0 {
			logSigma[i] = p.logStep[0] + float32(math.Log(spread))
		}
	}
	return logSigma
}

// drawInto draws a layer's weights and gates. The Centre goes into the bias.
func (p posterior) drawInto(d drawnWeights, key uint64) {
	copy(d.bias, p.bias)
	if w := kernel.Flat(d.weights); p.logSigma == nil {
		copy(d.weights, p.mean)
	} else {
		kernel.Normal.Draw(d.weights, kernel.Fold(key, 0), 0)
		kernel.GaussianSample.Map(1, len(p.mean), nil, kernel.Flat(p.mean), kernel.Flat(p.logSigma), w, w)
	}
	open := make([]float32, len(p.gates))
	kernel.Logistic.Draw(open, kernel.Fold(key, 1), 0)
	kernel.Less.Map(1, len(open), nil, kernel.Flat(open), kernel.Flat(p.gates), kernel.Flat(open))
	p.applyGates(d.weights, d.bias, open)
	addColumns(d.bias, d.weights, -p.Centre)
}

// addColumns adds to each bias a multiple of the weights in its column.
func addColumns(bias, weights []float32, times float64) {
	for j := 0; times != 0 && j < len(weights); j++ {
		bias[j%len(bias)] += float32(times) * weights[j]
	}
}

// logisticReach is beyond any draw of [kernel.Logistic], so a gate whose logit is below its negative never opens.
const logisticReach = 17

// neededBlocks marks, for the input as one block and then for each layer, the blocks that some draw can make
// other than 0 and can read. Unlike [packed.Network.Shrink] it keeps a block that has only biases, whose winner is random.
func neededBlocks(layers []posterior) [][]bool {
	needed := make([][]bool, len(layers)+1)
	needed[0] = []bool{true}
	needed[len(layers)] = slices.Repeat([]bool{true}, layers[len(layers)-1].Blocks)
	reader := layers[len(layers)-1].possible()
	for i := len(layers) - 1; i > 0; i-- {
		p, next := layers[i-1], needed[i+1]
		own, read, keep := p.possible(), make([]bool, p.Blocks), make([]bool, p.Blocks)
		for j, w := range reader.weights {
			if w != 0 && next[j%len(next)] {
				read[j/len(reader.bias)%p.Blocks] = true
			}
		}
		for j, w := range slices.Concat(own.weights, own.bias) {
			if k := j % p.Blocks; w != 0 && read[k] {
				keep[k] = true
			}
		}
		keep[0] = keep[0] || !slices.Contains(keep, true)
		needed[i], reader = keep, own
	}
	return needed
}

// possible returns weights and biases that are 0 only if they are so in every draw.
func (p posterior) possible() drawnWeights {
	d, open := drawnWeights{slices.Repeat([]float32{1}, len(p.mean)), slices.Clone(p.bias)}, make([]float32, len(p.gates))
	if p.logSigma == nil || p.Weights == Gridded {
		copy(d.weights, p.mean)
	}
	for i, logit := range p.gates {
		if logit > -logisticReach {
			open[i] = 1
		}
	}
	p.applyGates(d.weights, d.bias, open)
	return d
}

// within returns a copy with only the rows that the marked inputs feed, and the columns of the marked blocks.
func (d drawnWeights) within(inputs, blocks []bool) (part drawnWeights) {
	var columns []int
	for j, b := range d.bias {
		if blocks[j%len(blocks)] {
			columns, part.bias = append(columns, j), append(part.bias, b)
		}
	}
	for row := range len(d.weights) / len(d.bias) {
		if inputs[row%len(inputs)] {
			for _, j := range columns {
				part.weights = append(part.weights, d.weights[row*len(d.bias)+j])
			}
		}
	}
	return part
}

// drawGraph runs any one draw on a batch. The step selects the winners' noise.
type drawGraph struct {
	model.Graph
	layers []drawnWeights // the memory of its inputs
	logits *gorgonia.Node
}

func (e *Ensemble) graph(batch int) (*drawGraph, error) {
	g := &drawGraph{}
	return g, g.Build(e.noise, batch, e.input.Shape, func() (gorgonia.Nodes, error) {
		x := g.Images.Node
		for i, l := range e.layers {
			s, d := g.Scope.Sub(fmt.Sprint(i)), e.draws[0][i]
			rows, columns := len(d.weights)/len(d.bias), len(d.bias)
			w, bias := s.Input("weights", rows, columns), s.Input("bias", columns)
			g.layers = append(g.layers, drawnWeights{w.Data, bias.Data})
			if l.Kernel == 0 {
				x = s.Linear(w.Node, bias.Node, s.Flatten(x))
			} else {
				x = s.Convolve(x, s.Reshape(w.Node, l.Kernel, l.Kernel, nn.Any, columns), bias.Node, 1, l.Pad)
			}
			if x = e.activate(s, l, x); l.Pool != (packed.Pool{}) {
				x = nn.MaxPool(l.Pool).Apply(s, x)
			}
		}
		g.logits = x
		return gorgonia.Nodes{x}, nil
	})
}

// activate draws the winners of h (B, …, Units·Blocks) by the Gumbel-max trick, with noise that the batch shares.
func (e *Ensemble) activate(s *nn.Scope, l Layer, h *gorgonia.Node) *gorgonia.Node {
	if s.Err() != nil || l.Activation != packed.LWTA && l.Activation != packed.LWTAMaps {
		return new(Pass).activate(s, l, h)
	}
	// With the places last, each unit's values lie in one long run, however few blocks there are.
	shape, columns := h.Shape(), l.Units*l.Blocks
	batch, places := shape[0], shape.TotalSize()/shape[0]/columns
	units := s.Reshape(s.Transpose(s.Reshape(h, batch, places, columns)), batch, l.Units, l.Blocks, places)
	scores, contests := units, places
	if l.Activation == packed.LWTAMaps {
		scores, contests = s.Sum(units, 3), 1
	}
	noise := s.Scale(s.Gumbel(1, l.Units, l.Blocks*contests), 1/e.contrast)
	winners := s.Check(op.Winner(s.Add(s.Reshape(scores, batch, l.Units, nn.Any), noise), 1))
	won := s.Mul(units, s.Reshape(winners, batch, l.Units, l.Blocks, contests))
	return s.Reshape(s.Transpose(s.Reshape(won, batch, columns, places)), shape...)
}

// eachDraw calls visit with each draw's logits (N, classes) for one batch of inputs.
func (e *Ensemble) eachDraw(inputs []float32, visit func(logits []float32)) error {
	return e.graphs.With(len(inputs)/e.input.Shape.Size(), e.graph, func(g *drawGraph) error {
		copy(g.Images.Data, inputs)
		for step, draw := range e.draws {
			for i, d := range draw {
				copy(g.layers[i].weights, d.weights)
				copy(g.layers[i].bias, d.bias)
			}
			g.Scope.SetStep(step)
			if err := g.Machine.RunAll(); err != nil {
				return err
			}
			visit(nn.Floats(g.logits))
		}
		return nil
	})
}
