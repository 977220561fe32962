// Command consumer trains a model as a user's program would. The script .ci/run
// builds it in a module of its own, which gets the library with go get.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/x/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/train"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	data, err := datasets.Sample()
	if err != nil {
		return err
	}
	model, err := apcn.New(apcn.Default(data.Train.Prep()))
	if err != nil {
		return err
	}
	before, err := model.Evaluate(ctx, data.Test)
	if err != nil {
		return err
	}
	if _, err := model.Fit(ctx, data.Train, train.Options{Epochs: 1}); err != nil {
		return err
	}
	after, err := model.Evaluate(ctx, data.Test)
	if err != nil {
		return err
	}
	if improved := after < before; !improved {
		return fmt.Errorf("training took the test error from %g to %g", before, after)
	}
	fmt.Printf("test error %.4f before training, %.4f after\n", before, after)
	return nil
}
