package viz_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/x/apcn/glimpse"
	"github.com/x/apcn/viz"
)

func Example() {
	// A model's Parse returns such a tree. This one is two glimpses of a diagonal stroke.
	img := &glimpse.Patch{Height: 28, Width: 28, Channels: 1, Pixels: make([]float32, 28*28)}
	for i := range 28 {
		img.Pixels[i*28+i] = 1
	}
	tree := &glimpse.Tree{Image: img, Parts: []*glimpse.Part{
		{Location: [2]float32{-0.5, -0.5}, Box: glimpse.Box{Width: 14, Height: 14}},
		{Location: [2]float32{0.5, 0.5}, Box: glimpse.Box{Left: 14, Top: 14, Width: 14, Height: 14}},
	}}

	movie, err := viz.Animate(tree)
	if err != nil {
		log.Fatal(err)
	}
	curve, err := viz.Chart{
		X: viz.Axis{Label: "Epoch"}, Y: viz.Axis{Label: "MSE", Log: true},
		Series: []viz.Series{{Name: "validation", Y: []float64{0.06, 0.03, 0.02}}},
	}.Draw()
	if err != nil {
		log.Fatal(err)
	}

	var page strings.Builder
	err = viz.Report{
		Title:   "A stroke",
		Figures: []viz.Figure{{Title: "Learning curve", Image: curve}, {Title: "One parse", Image: movie}},
	}.WriteHTML(&page)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(movie.GIF.Image), "frames,", strings.Count(page.String(), "<img"), "pictures")
	// Output: 3 frames, 2 pictures
}
