package experiment

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/train"
)

// ReadOwn is [Run.Read] for a command that trains on the user's own images. It defines -load, and returns their path.
func (r *Run) ReadOwn() (path string, err error) {
	r.Flags.StringVar(&r.load, "load", "", "a model `file` to fine-tune or, with -epochs 0, only to evaluate")
	if path, err = r.Flags.TakePath("DIR"); err != nil {
		return "", err
	}
	from, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	to, err := filepath.Abs(cmp.Or(r.out, "out"))
	if err != nil {
		return "", err
	}
	if within, err := filepath.Rel(from, to); err == nil && filepath.IsLocal(within) {
		return "", cli.Usagef("the results would go to %s, and their pictures be read as data next time: choose an -out outside %s", to, from)
	}
	return path, r.Read()
}

// PrepareOwn is [Run.Prepare] for the user's own data, whose content sets the run apart from others.
func (r *Run) PrepareOwn(ctx context.Context, data *datasets.Data, recipe train.Options) error {
	err := r.Prepare(ctx, func(context.Context, ...datasets.Option) (*datasets.Data, error) { return data, nil }, recipe)
	r.note("data", fmt.Sprintf("%.4s%.4s", data.Train.Fingerprint(), data.Test.Fingerprint()), nil)
	return err
}
