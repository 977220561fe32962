package parsing

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/nn"
	"github.com/x/apcn/viz"
	"github.com/x/apcn/vm"
)

// figures adds the paper's figures 5 to 12. Their images are taken at even intervals, whatever the model makes of them.
func figures(ctx context.Context, report *experiment.Report, model *apcn.Model, data *datasets.Data) error {
	examples := spread(data.Test, 8)
	a, b := examples.Image(0), examples.Image(examples.Len()/2)
	tree, err := model.Parse(a)
	if err != nil {
		return err
	}
	report.Picture("parse.gif", "One parse", "The model reads a test image, glimpse by glimpse.")(viz.Animate(tree))
	report.Picture("strategy.png", "The parsing strategy (figure 5)",
		"The same parse, with a column for each glimpse. A top-level step and all inside it share a colour.")(viz.Strategy(tree))
	report.Picture("hierarchy.png", "The parse tree (figure 6)",
		"The image is at the root and the glimpses are at the leaves. Each map shows where the parts lie in their parent.")(viz.Hierarchy(tree))
	report.Picture("locations.png", "Where the model looks (figures 7 and 8)",
		"The locations over many test images. The wider the small dots scatter, the more the choice varies with the image; if it hardly does, they are hidden under the numbered means.")(locations(ctx, model, data.Test))

	if c := model.Config(); c.Baseline == nil { // the random baseline predicts nothing, so it cannot imagine
		steps := c.Network.Levels[0].Steps
		report.Picture("completion.png", "Pattern completion (figure 9)",
			"The image is taken away after the initial glimpse and some top-level steps. From then on the prediction errors are zero, and the model imagines the remaining parts.")(completions(model, steps, a, b))
		report.Picture("swap.png", "Swapping top-level vectors (figure 10)",
			fmt.Sprintf("After %d of %d top-level steps, two parses exchange their top-level vectors and any canvases, and each imagines its remaining parts from the other's. ", 2*steps/3, steps)+
				"So “What it expects” in the last two rows begins as one image and ends as the other. The answer follows what was exchanged.")(swaps(model, 2*steps/3, a, b))
	}

	report.Picture("gallery.png", "Test images", "Parses of images that the model was not trained on.")(gallery(ctx, model, examples))
	if data.Transfer != nil {
		report.Picture("transfer.png", "Unseen classes (figure 11)",
			"Parses of characters of which the model was shown no drawing at all.")(gallery(ctx, model, spread(data.Transfer, 8)))
	}
	if penalised(model.Config()) {
		report.Picture("penalty.png", "The location penalty (figure 12)",
			"What a learned location costs. Beyond ±c, here the paper's 0.75, the glimpse begins to leave its frame.")(penalty(0.75))
	}
	return ctx.Err()
}

// penalised reports whether a model learns its locations under [glimpse.Penalty].
func penalised(c apcn.Config) bool { return followsGradient(c) && c.Loss.Edge > 0 }

// spread returns up to n images from all over a set, which may be sorted by class.
func spread(set *datasets.Set, n int) *datasets.Set {
	indices := everyIndex(min(n, set.Len()))
	for i := range indices {
		indices[i] = i * set.Len() / len(indices)
	}
	subset, _ := set.Subset(indices) // the indices are within the set
	return subset
}

// classNames returns the class of each image, with spaces at which a long name can wrap. It is nil for an unlabelled set.
func classNames(set *datasets.Set) (names []string) {
	classes, spaces := set.Classes(), strings.NewReplacer("_", " ", "/character", " ")
	for i := 0; classes != nil && i < set.Len(); i++ {
		names = append(names, spaces.Replace(classes[set.Label(i)]))
	}
	return names
}

func gallery(ctx context.Context, model *apcn.Model, set *datasets.Set) (image.Image, error) {
	trees, err := model.ParseAll(ctx, set)
	if err != nil {
		return nil, err
	}
	return viz.Gallery(trees, classNames(set))
}

// locations draws each class apart, unless there are too many for a picture.
func locations(ctx context.Context, model *apcn.Model, set *datasets.Set) (image.Image, error) {
	set = spread(set, 1000)
	trees, err := model.ParseAll(ctx, set)
	if err != nil {
		return nil, err
	}
	if len(set.Classes()) > 20 {
		return viz.MeanLocations(trees, nil)
	}
	return viz.MeanLocations(trees, classNames(set))
}

func completions(model *apcn.Model, steps int, images ...image.Image) (image.Image, error) {
	var trees []*glimpse.Tree
	var labels []string
	for _, img := range images {
		for _, seen := range slices.Compact([]int{0, steps / 3, 2 * steps / 3}) {
			tree, err := model.Complete(img, seen)
			if err != nil {
				return nil, err
			}
			trees, labels = append(trees, tree), append(labels, fmt.Sprintf("%d of %d steps seen", seen, steps))
		}
	}
	return viz.Gallery(trees, labels)
}

// swaps draws two completions, and under them the same with the vectors swapped.
func swaps(model *apcn.Model, seen int, a, b image.Image) (image.Image, error) {
	ownA, err := model.Complete(a, seen)
	if err != nil {
		return nil, err
	}
	ownB, err := model.Complete(b, seen)
	if err != nil {
		return nil, err
	}
	fromA, fromB, err := model.Swap(a, b, seen)
	if err != nil {
		return nil, err
	}
	return viz.Gallery([]*glimpse.Tree{ownA, ownB, fromA, fromB},
		[]string{"A, own vectors", "B, own vectors", "A, then B's vectors", "B, then A's vectors"})
}

// penalty plots [glimpse.Penalty] along the x axis, for the limit c.
func penalty(c float64) (image.Image, error) {
	const points = 101
	s := nn.NewStore(0).Bind(nil)
	where, curve := s.Input("where", points, 2), viz.Series{}
	for i := range points {
		x := 2.5*float64(i)/(points-1) - 1.25
		where.Data[2*i], curve.X = float32(x), append(curve.X, x)
	}
	cost := glimpse.Penalty(s, where.Node, [2]float64{c, c})
	machine, err := vm.New(s.Graph())
	if err != nil {
		return nil, err
	}
	if err := machine.RunAll(); err != nil {
		return nil, err
	}
	for _, y := range nn.Floats(cost) {
		curve.Y = append(curve.Y, float64(y))
	}
	return viz.Chart{X: viz.Axis{Label: "Location in the frame, whose edges are at ±1"}, Y: viz.Axis{Label: "Penalty"}, Series: []viz.Series{curve}}.Draw()
}
