package apcn

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
)

// RandomBaseline is the paper's RB(T): it takes glimpses at random places, extracts
// features from each glimpse and its location, and decodes their mean.
type RandomBaseline struct {
	// Glimpses is T, and Size the side of each glimpse in pixels.
	Glimpses int `json:"glimpses"`
	Size     int `json:"size"`
	// Features holds the widths of the feature extractor's layers, and Decoder those of the decoder's hidden ones.
	Features []int `json:"features"`
	Decoder  []int `json:"decoder"`
}

// Apply returns the answers (B, outputs) for images (B, H, W, C), and a trace of where it looked.
func (r RandomBaseline) Apply(s *nn.Scope, images *gorgonia.Node, outputs int) (*gorgonia.Node, Trace) {
	whole, sensor := glimpse.Whole(s, images), glimpse.Sensor{Size: r.Size}
	if r.Glimpses < 1 || r.Glimpses > maxGlimpses || s.Err() != nil {
		return s.Fail(fmt.Errorf("RandomBaseline: Glimpses is %d, want 1 to %d", r.Glimpses, maxGlimpses)), Trace{}
	}
	var trace Trace
	var patches, locations gorgonia.Nodes
	for range r.Glimpses {
		where := glimpse.Anywhere(s, images.Shape()[0], whole.Limit(sensor))
		step := &Step{Mean: where, Location: where, Limit: whole.Limit(sensor), Frame: whole.Look(s, sensor, where)}
		trace.Steps, patches, locations = append(trace.Steps, step), append(patches, s.Flatten(step.Frame.Pixels)), append(locations, where)
	}
	features := s.ReLU(nn.MLP{Units: r.Features}.Apply(s.Sub("features"), s.Stack(patches...), s.Stack(locations...)))
	return nn.MLP{Units: append(slices.Clone(r.Decoder), outputs), Gain: 0.1}.Apply(s.Sub("task"), s.Mean(features, 1)), trace
}
