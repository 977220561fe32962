package sblwta_test

import (
	"context"
	"fmt"
	"log"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/train"
)

// A classifier is trained, packed, and run from the bytes of its file.
func Example() {
	data, err := datasets.Sample()
	if err != nil {
		log.Fatal(err)
	}
	hidden := sblwta.Stack{{Blocks: 16, Units: 2, Activation: packed.LWTA}}
	model, err := sblwta.New(sblwta.Default(data.Train.Prep(), data.Train.Classes(), hidden))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := model.Fit(context.Background(), data.Train, train.Options{Epochs: 3}); err != nil {
		log.Fatal(err)
	}
	file, err := model.Pack()
	if err != nil {
		log.Fatal(err)
	}

	predictor, err := packed.Load(file)
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := predictor.Predict(data.Test.Image(0))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(prediction.Class)
	// Output: 7
}
