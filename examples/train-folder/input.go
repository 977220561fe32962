package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/experiment"
	"github.com/x/apcn/examples/internal/saved"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/viz"
)

// input is the flags that say how the images are read.
type input struct {
	size     size
	channels *cli.Choice[int]
	kind     *cli.Choice[*prep.Kind]
	test     *float64
	origin   string // of the test images, once they are read
}

func defineInput(f *cli.Flags) *input {
	in := &input{}
	f.Var(&in.size, "size", "the `pixels` that images are brought to, as 32 or WIDTHxHEIGHT (default: chosen from the images)")
	in.channels = cli.Choose(f, "channels", "auto", map[string]int{"auto": 0, "1": 1, "3": 3}, "grey or colour")
	in.kind = cli.Choose(f, "kind", "auto", map[string]*prep.Kind{
		"auto": nil, "photo": new(prep.Photo), "ink": new(prep.Ink), "strokes": new(prep.Strokes), "object": new(prep.Object),
	}, "the preprocessing; photo only crops and resizes")
	in.test = f.Float64("test", 0.15, "the `share` of the images to test on, unless DIR has its own test images")
	return in
}

// size is the value of -size.
type size struct{ width, height int }

func (s *size) String() string { return fmt.Sprintf("%dx%d", s.width, s.height) }

func (s *size) Set(text string) error {
	w, h, both := strings.Cut(strings.ToLower(text), "x")
	if !both {
		h = w
	}
	s.width, _ = strconv.Atoi(w) // 0 if it is no number
	s.height, _ = strconv.Atoi(h)
	if min(s.width, s.height) < 1 {
		return errors.New("want a side such as 32, or a width and a height such as 64x48")
	}
	return nil
}

// read returns training and test images, which have labels if the task or the loaded model needs them.
func (in *input) read(ctx context.Context, r *experiment.Run, path string, classify bool) (*datasets.Data, error) {
	if !(*in.test > 0 && *in.test < 1) {
		return nil, cli.Usagef("-test is %v, want a share above 0 and below 1", *in.test)
	}
	o := datasets.ReadOptions{Shape: prep.Shape{Height: in.size.height, Width: in.size.width, Channels: in.channels.Value()}, Kind: in.kind.Value()}
	if r.Loaded != nil {
		spec, classes, err := inputOf(r.Loaded)
		if err == nil {
			err = errors.Join(r.Adopt("size", &size{spec.Shape.Width, spec.Shape.Height}), r.Adopt("channels", spec.Shape.Channels), r.Adopt("kind", spec.Kind))
		}
		if err != nil {
			return nil, err
		}
		o, classify = datasets.ForModel(spec, classes), len(classes) > 0
	}
	r.Logf("Reading %s", path)
	o.Progress = r.Stderr
	data, err := datasets.Read(ctx, path, o)
	if errors.Is(err, datasets.ErrLabels) && r.Loaded != nil && r.Loaded.Posterior != nil && !r.EvaluatesOnly() {
		r.Logf("The classes are not the model's, so its output layer starts afresh.")
		o.Classes = nil
		data, err = datasets.Read(ctx, path, o)
	}
	if errors.Is(err, datasets.ErrLabels) && !classify { // a parser uses classes only to sort its figures
		o.Unlabelled = true
		data, err = datasets.Read(ctx, path, o)
	}
	if err != nil {
		return nil, err
	}
	for _, line := range firstOf(data.Skipped, 5) {
		r.Logf("Left out: %s", line)
	}
	if classify && len(data.Train.Classes()) < 2 {
		return nil, fmt.Errorf("%s does not have two classes to tell apart: give each a subfolder, save labels with the images in an .npz "+
			"or in a folder of .npy files, or use -task parse", path)
	}
	return data, in.holdOut(data, classify)
}

// inputOf returns what a model takes, and its classes.
func inputOf(m *saved.Model) (prep.Spec, []string, error) {
	if m.APCN != nil {
		return m.APCN.Config().Input, m.APCN.Config().Classes, nil
	}
	p, err := packed.Load(m.Packed)
	if err != nil {
		return prep.Spec{}, nil, err
	}
	return p.Input(), p.Classes(), nil
}

// holdOut sees to it that there are test images.
func (in *input) holdOut(data *datasets.Data, classify bool) (err error) {
	usable := func(set *datasets.Set) bool { return set != nil && (!classify || set.Classes() != nil) }
	if !usable(data.Validation) {
		data.Validation = nil
	}
	switch {
	case usable(data.Test):
		in.origin = "the data's test images"
	case data.Validation != nil:
		in.origin, data.Test, data.Validation = "the data's validation images", data.Validation, nil
	default:
		in.origin = fmt.Sprintf("%.3g%% of each class, held out", 100**in.test)
		if data.Test != nil {
			in.origin += ", since the data's test images have no labels"
		}
		// Whatever -seed is, so that a saved model is never tested on what it was trained on.
		if data.Train, data.Test, err = data.Train.Split(*in.test, 0); err == nil && data.Test.Len() == 0 {
			err = fmt.Errorf("-test %v holds out none of the %d images of %s: add images, or raise it", *in.test, data.Train.Len(), data.Name)
		}
	}
	return err
}

// describe adds to a report what was read.
func (in *input) describe(report *experiment.Report, data *datasets.Data) {
	rows := [][]string{
		{"Training images", fmt.Sprint(data.Train.Len())},
		{"Test images", fmt.Sprintf("%d (%s)", data.Test.Len(), in.origin)},
		{"Shape (H, W, C)", data.Shape().String()},
		{"Preprocessing", data.Train.Prep().Kind.String()},
	}
	for _, line := range firstOf(data.Skipped, 20) {
		rows = append(rows, []string{"Left out", line})
	}
	report.Tables = append(report.Tables, viz.Table{Title: "The data", Caption: "-size, -channels and -kind change how it is read.", Rows: rows})
}

// firstOf returns at most n lines, and then one that counts the rest.
func firstOf(lines []string, n int) []string {
	if len(lines) <= n {
		return lines
	}
	return append(lines[:n:n], fmt.Sprintf("%d more", len(lines)-n))
}
