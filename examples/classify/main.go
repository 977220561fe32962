// Classify names the class of image files. It prints path<TAB>label<TAB>probability for each.
//
//	go run ./examples/classify seven.png
//	go run ./examples/classify -load models/cifar10-convnet.sbl photos/*.jpg
//
// The model is an .sbl file, an SB-LWTA posterior or an APCN classifier.
// A program that takes only .sbl files needs just package packed, and links no Gorgonia.
package main

import (
	"context"
	"fmt"
	"image"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/saved"
	"github.com/x/apcn/models"
	"github.com/x/apcn/sblwta/packed"
)

func main() { cli.Main(classify) }

func classify(ctx context.Context, env cli.Env) error {
	flags := env.Flags("classify", "Prints path<TAB>label<TAB>probability for each image file.")
	load := flags.String("load", "", "the model's `file` (default: the library's LeNet-5 for handwritten digits)")
	files, err := flags.ReadFiles()
	if err != nil {
		return err
	}
	predict, err := open(*load)
	if err != nil {
		return err
	}
	return env.EachFile(ctx, files, func(path string) error {
		img, err := datasets.ReadImage(path)
		if err != nil {
			return err
		}
		p, err := predict(img)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		env.Printf("%s\t%s\t%.4f\n", path, p.Class, p.Probability)
		return nil
	})
}

// open returns the predictions of a model file of any kind or, with no path, of the shipped LeNet-5.
func open(path string) (func(image.Image) (packed.Prediction, error), error) {
	if path == "" {
		predictor, err := models.MNISTLeNet5()
		return predictor.Predict, err
	}
	model, err := saved.Open(path)
	if err != nil {
		return nil, err
	}
	if model.APCN == nil {
		predictor, err := packed.Load(model.Packed)
		return predictor.Predict, err
	}
	if len(model.APCN.Config().Classes) == 0 {
		return nil, fmt.Errorf("%s holds an APCN that reconstructs images and knows no classes: use it with parse, or train one with -task classify", path)
	}
	return func(img image.Image) (packed.Prediction, error) {
		tree, err := model.APCN.Parse(img)
		if err != nil {
			return packed.Prediction{}, err
		}
		return packed.Prediction{Class: tree.Class, Probability: tree.Probability}, nil
	}, nil
}
