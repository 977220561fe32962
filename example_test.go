package apcn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/train"
)

func Example() {
	data, err := datasets.Sample()
	if err != nil {
		log.Fatal(err)
	}
	config := apcn.Default(data.Train.Prep())
	config.Network.Levels = []build.Level{{Steps: 2, Size: 14, Units: 32}, {Steps: 3, Size: 7, Units: 8}}
	model, err := apcn.New(config)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := model.Fit(context.Background(), data.Train.Head(128), train.Options{Epochs: 2}); err != nil {
		log.Fatal(err)
	}
	tree, err := model.Parse(data.Test.Image(0))
	if err != nil {
		log.Fatal(err)
	}
	for _, frame := range tree.Parts {
		fmt.Printf("a frame %.0f pixels wide, with %d glimpses\n", frame.Box.Width, len(frame.Parts))
	}
	// Output:
	// a frame 14 pixels wide, with 3 glimpses
	// a frame 14 pixels wide, with 3 glimpses
}
