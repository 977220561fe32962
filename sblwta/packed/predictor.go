package packed

import (
	"fmt"
	"image"
	"os"
	"slices"
	"sync"

	"github.com/x/apcn/internal/kernel"
	"github.com/x/apcn/prep"
)

// Predictor runs a network. It is safe for concurrent use. On one kind of CPU an input gives the
// same bits whether it comes alone or in a batch, at any thread count.
type Predictor struct {
	network *Network
	stages  []stage
	chunk   int // the inputs that go through the stages together
	scratch sync.Pool
}

// stage is a layer that is ready to run.
type stage interface {
	// forward returns the outputs for the n rows of x, which it puts in the given buffer.
	forward(x kernel.View, n int, out buffer, s *scratch) kernel.View
	// appendWinners appends the winning units for one input.
	appendWinners(winners []int, x []float32, s *scratch) []int
}

// Prediction is the most probable class of an image.
type Prediction struct {
	Label       int
	Class       string
	Probability float32
}

// Load returns the predictor in the bytes of an .sbl file. It keeps no reference to them.
func Load(data []byte) (*Predictor, error) {
	var n Network
	if err := n.UnmarshalBinary(data); err != nil {
		return nil, err
	}
	return newPredictor(&n), nil
}

// Open returns the predictor in an .sbl file.
func Open(path string) (*Predictor, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("packed: %w", err)
	}
	n, _, err := unpack(data)
	if err != nil {
		return nil, fmt.Errorf("packed: %s: %w", path, err)
	}
	return newPredictor(n), nil
}

// Predictor returns a predictor for a copy of the network, whose weights it does not round.
func (n *Network) Predictor() (*Predictor, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	return newPredictor(n.clone()), nil
}

func newPredictor(n *Network) *Predictor {
	p := &Predictor{network: n}
	in, widest := n.input(), 1
	for i := range n.Layers {
		l := &n.Layers[i]
		if l.Kernel == 0 {
			p.stages = append(p.stages, newDense(l, in, i > 0))
			l.Weights = nil // the stage has its own
		} else {
			p.stages = append(p.stages, newConv(l, in, i > 0))
		}
		widest = max(widest, in.size(), l.columns())
		in = l.output(in)
	}
	p.chunk = min(max(chunkValues/widest, 1), maxChunk)
	p.scratch.New = func() any { return new(scratch) }
	return p
}

// Classes returns the names of the classes, by label.
func (p *Predictor) Classes() []string { return slices.Clone(p.network.Classes) }

// Input returns the preprocessing that turns an image into an input.
func (p *Predictor) Input() prep.Spec { return p.network.Input }

// Predict prepares an image as those in training were, and classifies it.
func (p *Predictor) Predict(img image.Image) (Prediction, error) {
	size, classes := p.network.input().size(), p.network.Classes
	values := make([]float32, size+len(classes))
	input, probabilities := values[:size], values[size:]
	if err := p.Input().Apply(input, img); err != nil {
		return Prediction{}, err
	}
	if err := p.Logits(probabilities, input); err != nil {
		return Prediction{}, err
	}
	label := argmax(probabilities, len(classes), 1)
	softmax(probabilities)
	return Prediction{label, classes[label], probabilities[label]}, nil
}

// Logits sets dst (N, classes) to the logits of inputs (N, Height, Width, Channels), which
// [Predictor.Input] has prepared. It allocates nothing, and shares a large batch among the cores.
func (p *Predictor) Logits(dst, inputs []float32) error {
	n, err := p.count(inputs)
	if err != nil {
		return err
	}
	classes := len(p.network.Classes)
	if len(dst) != n*classes {
		return fmt.Errorf("packed: dst has %d values, but (%d inputs, %d classes) takes %d", len(dst), n, classes, n*classes)
	}
	if p.run(dst, inputs, n) {
		return nil
	}
	if err := p.checkFinite(inputs); err != nil {
		return err
	}
	return fmt.Errorf("packed: the logits of input %d overflow float32", firstNonFinite(dst)/classes)
}

// Probabilities is [Predictor.Logits] followed by a softmax.
func (p *Predictor) Probabilities(dst, inputs []float32) error {
	if err := p.Logits(dst, inputs); err != nil {
		return err
	}
	for classes := len(p.network.Classes); len(dst) > 0; dst = dst[classes:] {
		softmax(dst[:classes])
	}
	return nil
}

// Winners returns the unit that wins each block of a layer, counted from 0, for inputs
// (N, Height, Width, Channels). The result is (N, Blocks) or, where a convolution has a winner
// at each position, (N, height, width, Blocks) before the pooling.
func (p *Predictor) Winners(layer int, inputs []float32) ([]int, error) {
	if err := within("the layer", layer, 0, len(p.stages)-1); err != nil {
		return nil, fmt.Errorf("packed: %w", err)
	}
	if a := p.network.Layers[layer].Activation; !a.competes() {
		return nil, fmt.Errorf("packed: layer %d is %v, and has no winners", layer, a)
	}
	if _, err := p.count(inputs); err != nil {
		return nil, err
	}
	if err := p.checkFinite(inputs); err != nil {
		return nil, err
	}
	team, s := kernel.Enlist(), p.scratch.Get().(*scratch)
	defer team.Release()
	defer p.scratch.Put(s)
	var winners []int
	for input := range slices.Chunk(inputs, p.network.input().size()) {
		x := forward(p.stages[:layer], kernel.Flat(input), 1, s)
		winners = p.stages[layer].appendWinners(winners, x.Data, s)
	}
	return winners, nil
}

// count returns the number of inputs in a batch.
func (p *Predictor) count(inputs []float32) (int, error) {
	in := p.network.input()
	if len(inputs)%in.size() != 0 {
		return 0, fmt.Errorf("packed: %d values are no whole number of inputs %v, which take %d each", len(inputs), in, in.size())
	}
	return len(inputs) / in.size(), nil
}

func (p *Predictor) checkFinite(inputs []float32) error {
	i, size := firstNonFinite(inputs), p.network.input().size()
	if i < 0 {
		return nil
	}
	return fmt.Errorf("packed: inputs[%d], value %d of input %d, is %g", i, i%size, i/size, inputs[i])
}

func firstNonFinite(values []float32) int {
	return slices.IndexFunc(values, func(v float32) bool { return !finite(v) })
}

func softmax(x []float32) {
	largest, sum := slices.Max(x), float32(0)
	for i := range x {
		x[i] -= largest
	}
	kernel.Exp.Map(1, len(x), nil, kernel.Flat(x), kernel.Flat(x))
	for _, e := range x {
		sum += e
	}
	for i := range x {
		x[i] /= sum
	}
}
