// Package models holds the library's trained models, embedded. It links no Gorgonia,
// and a program contains only the models that it asks for.
//
//	digits, err := models.MNISTLeNet5()
//	img, err := datasets.ReadImage("seven.png")
//	p, err := digits.Predict(img)
//	fmt.Println(p.Class, p.Probability)
//
// The MNIST models crop, centre and, if need be, invert a picture, so they read a digit on paper or from a paint program.
// Each call decodes its file, so keep the result: it is safe for concurrent use.
// docs/results.md has the error of each model, and the command that trains it.
//
// They were trained on MNIST, by Yann LeCun and Corinna Cortes, and on CIFAR-10, by Alex Krizhevsky, Vinod Nair and Geoffrey Hinton.
package models

import (
	_ "embed" // the files

	"github.com/x/apcn/sblwta/packed"
)

var (
	//go:embed mnist-lenet300.sbl
	lenet300 string
	//go:embed mnist-lenet5.sbl
	lenet5 string
	//go:embed cifar10-convnet.sbl
	convnet string
	//go:embed mnist-apcn.safetensors
	parser string
)

// MNISTLeNet300 returns a pruned LeNet-300-100 that names handwritten digits, "0" to "9". It is the fastest.
func MNISTLeNet300() (*packed.Predictor, error) { return packed.Load([]byte(lenet300)) }

// MNISTLeNet5 returns a pruned LeNet-5 that names handwritten digits, "0" to "9". It is the smallest, and the more accurate.
func MNISTLeNet5() (*packed.Predictor, error) { return packed.Load([]byte(lenet5)) }

// CIFAR10ConvNet returns a pruned ConvNet that names CIFAR-10's ten kinds of vehicles and animals in a photograph.
func CIFAR10ConvNet() (*packed.Predictor, error) { return packed.Load([]byte(convnet)) }

// MNISTAPCN returns the file of an APCN that parses handwritten digits. The module's root package opens it:
//
//	parser, err := apcn.Load(models.MNISTAPCN())
func MNISTAPCN() []byte { return []byte(parser) }
