// Package apcn is a ready-made Active Predictive Coding Network: a model that
// parses an image into a tree of parts through a few small glimpses.
//
//	data, err := datasets.MNIST(ctx)
//	model, err := apcn.New(apcn.Default(data.Train.Prep()))
//	history, err := model.Fit(ctx, data.Train, train.Options{Epochs: 5})
//	mse, err := model.Evaluate(ctx, data.Test)
//	tree, err := model.Parse(img) // frames, glimpses and a reconstruction; see packages glimpse and viz
//	err = model.Save("model.safetensors")
//
// It is composed from the graph builders of github.com/x/apcn/apcn, which you can also use directly.
// The library's other model, a classifier that packs into kilobytes, is in package sblwta.
package apcn
