// Train-folder trains a packed classifier or a parser on your own images, and writes a report.
//
//	go run ./examples/train-folder photos                     # photos/cat/*.jpg, photos/dog/*.png, …
//	go run ./examples/train-folder -task parse drawings.npz
//	go run ./examples/train-folder -size 32 -kind photo photos
//	go run ./examples/train-folder -max-bytes 20000 photos
//	go run ./examples/train-folder -load model.safetensors -freeze 0 more-photos  # with the same classes or others
//
// docs/data.md has the layouts that it reads, and what it chooses by default.
package main

import (
	"context"

	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/examples/internal/saved"
)

func main() { cli.Main(trainFolder) }

func trainFolder(ctx context.Context, env cli.Env) error {
	r := experiment.New(env, "train-folder",
		"Trains on your own images. DIR has a subfolder for each class, or images without labels, or is an .npz or .npy file.")
	maxBytes := r.Flags.Int("max-bytes", 0, "the `size` that a classifier's packed file may have (default: any)")
	tasks := map[string]task{"classify": &classifier{maxBytes: maxBytes}, "parse": &parser{}}
	var (
		chosen = cli.Choose(r.Flags, "task", "classify", tasks, "a packed SB-LWTA classifier, or an APCN that draws an image from glimpses")
		flip   = r.Flags.Bool("flip", false, "also train on mirror images, which helps wherever left and right do not matter")
		in     = defineInput(r.Flags)
	)
	r.Freezes()
	path, err := r.ReadOwn()
	if err != nil {
		return err
	}
	if r.Loaded != nil {
		if err := r.Adopt("task", taskOf(r.Loaded)); err != nil {
			return err
		}
	}
	if r.Flags.Given("max-bytes") && chosen.Key != "classify" {
		return cli.Usagef("-max-bytes is for a packed classifier, and -task is %s", chosen)
	}
	job := chosen.Value()
	data, err := in.read(ctx, r, path, chosen.Key == "classify")
	if err != nil {
		return err
	}
	recipe, err := job.build(r, data)
	if err != nil {
		return err
	}
	recipe.Augment.Flip = *flip
	if err := r.PrepareOwn(ctx, data, recipe); err != nil {
		return err
	}
	if err := r.Claim(); err != nil {
		return err
	}
	defer r.Release()

	var report experiment.Report
	in.describe(&report, data)
	r.Logf("%d training images as %v of shape %v, into %s", data.Train.Len(), data.Train.Prep().Kind, data.Shape(), r.Options.Dir)
	if err := job.conduct(ctx, r, &report); err != nil {
		return err
	}
	return r.Finish(&report)
}

func taskOf(m *saved.Model) string {
	if m.APCN != nil {
		return "parse"
	}
	return "classify"
}
