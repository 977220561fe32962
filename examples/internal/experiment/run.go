// Package experiment is what the training examples share: their flags, their output folder and their results.
package experiment

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/saved"
	"github.com/x/apcn/train"
)

// Source loads a data set, as [datasets.MNIST] does.
type Source func(context.Context, ...datasets.Option) (*datasets.Data, error)

// Sample is the [Source] of the embedded digits.
func Sample(context.Context, ...datasets.Option) (*datasets.Data, error) { return datasets.Sample() }

// Run is one call of a training example. Define the example's own flags, then call
// [Run.Read], [Run.Prepare], [Run.Claim] and, after training, [Run.Finish].
type Run struct {
	cli.Env
	Flags *cli.Flags
	// Loaded is the model in -load, or nil. Read sets it.
	Loaded *saved.Model
	// Options is the recipe, as the flags change it. Prepare sets it and Data, and Claim its Dir.
	Options train.Options
	Data    *datasets.Data

	given           train.Options // by the flags
	out, data, load string
	settings        []string // as flag=value, each that sets this run apart from the default one
	adopted         []string // the flags that the loaded model decides
	lock            *flock.Flock
	began           time.Time
}

// New defines the flags -epochs, -seed, -validation, -out, -checkpoint and -tensorboard.
func New(env cli.Env, name, about string) *Run {
	r := &Run{Env: env, Flags: env.Flags(name, about), began: time.Now()}
	r.Flags.IntVar(&r.given.Epochs, "epochs", 0, "passes over the training images (default: the recipe's)")
	r.Flags.Uint64Var(&r.given.Seed, "seed", 1, "decides the initial weights, the noise, the order of the images and those held out")
	r.Flags.Float64Var(&r.given.Validation, "validation", 0, "the `share` of the training images to hold out, and score after each epoch (default: the recipe's)")
	r.Flags.StringVar(&r.out, "out", "", "the `folder` for the results; an interrupted run continues from it (default: out/"+name+", followed by the flags)")
	r.Flags.DurationVar(&r.given.CheckpointEvery, "checkpoint", 30*time.Second, "the `time` between checkpoints")
	r.Flags.BoolVar(&r.given.TensorBoard, "tensorboard", false, "also log the epochs, the results and the pictures for TensorBoard, in -out")
	return r
}

// Presets defines the flags of a full experiment: -data, -load, -freeze and -preset, whose default is "best" if there is one, or else "paper".
func Presets[R any](r *Run, presets map[string]R) *cli.Choice[R] {
	r.Flags.StringVar(&r.data, "data", "", "the `folder` of the data sets (default: $APCN_DATA, or apcn in the user's cache folder)")
	r.Flags.StringVar(&r.load, "load", "", "a model `file` to train further or, with -epochs 0, only to evaluate")
	r.Freezes()
	key := "paper"
	if _, ok := presets["best"]; ok {
		key = "best"
	}
	return cli.Choose(r.Flags, "preset", key, presets, "the recipe")
}

// Freezes defines the flag -freeze. It suits an example that trains one model.
func (r *Run) Freezes() {
	r.Flags.Var((*names)(&r.given.Freeze), "freeze", "comma-separated `scopes` or parameters that training leaves as they are, such as 0,1 or 'level*/state'")
}

// names is a flag that gathers comma-separated names. Their order does not count.
type names []string

func (n *names) String() string { return strings.Join(*n, ",") }

func (n *names) Set(list string) error {
	*n = append(*n, strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ' ' })...)
	slices.Sort(*n)
	*n = slices.Compact(*n)
	return nil
}

// Read parses the command line, and opens the model in -load.
func (r *Run) Read() (err error) {
	switch err, o := r.Flags.Read(), &r.given; {
	case err != nil:
		return err
	case o.Epochs < 0 || o.Epochs == 0 && r.Flags.Given("epochs") && r.load == "":
		return cli.Usagef("-epochs is %d, want at least 1 unless there is a model in -load to evaluate", o.Epochs)
	case !(o.Validation >= 0 && o.Validation < 1):
		return cli.Usagef("-validation is %v, want a share of at least 0 and below 1", o.Validation)
	case o.CheckpointEvery <= 0:
		return cli.Usagef("-checkpoint is %v, want a positive time such as 30s", o.CheckpointEvery)
	}
	if r.load != "" {
		r.Loaded, err = saved.Open(r.load)
	}
	return err
}

// Adopt sets a flag to what the loaded model has. It is an error if the command line says otherwise.
func (r *Run) Adopt(name string, value any) error {
	has, given := fmt.Sprint(value), r.Flags.Lookup(name).Value.String()
	if r.Flags.Given(name) && given != has {
		return cli.Usagef("-%s is %s, but the model in %s has -%[1]s %[4]s", name, given, r.load, has)
	}
	r.adopted = append(r.adopted, name)
	return r.Flags.Set(name, has)
}

// EvaluatesOnly reports whether the command line says -epochs 0.
func (r *Run) EvaluatesOnly() bool { return r.Flags.Given("epochs") && r.given.Epochs == 0 }

// Prepare applies the flags to a recipe, and loads the data.
func (r *Run) Prepare(ctx context.Context, source Source, recipe train.Options) (err error) {
	if r.Data, err = source(ctx, datasets.Dir(r.data), datasets.Log(r.Stderr)); err != nil {
		return err
	}
	r.Options = recipe
	r.Options.Seed, r.Options.Progress = r.given.Seed, r.Stderr
	r.Options.CheckpointEvery, r.Options.TensorBoard = r.given.CheckpointEvery, r.given.TensorBoard
	if r.Flags.Given("freeze") {
		r.Options.Freeze = r.given.Freeze
	}
	if r.Flags.Given("epochs") {
		r.Options.Epochs = r.given.Epochs
	}
	if r.Flags.Given("validation") {
		r.Options.Validation = r.given.Validation
	}

	// These are noted below, make no difference to the result, or follow from the loaded model.
	apart := append([]string{"out", "data", "load", "epochs", "validation", "checkpoint", "tensorboard"}, r.adopted...)
	r.Flags.Visit(func(f *flag.Flag) {
		if !slices.Contains(apart, f.Name) {
			r.note(f.Name, f.Value.String(), f.DefValue)
		}
	})
	r.note("epochs", r.Options.Epochs, recipe.Epochs)
	r.note("validation", r.Options.Validation, recipe.Validation)
	// Files count by what they hold, not by where they lie.
	if r.Loaded != nil {
		r.note("load", r.Loaded.Hash, nil)
	}
	if strings.HasSuffix(r.Data.Name, "(modified)") {
		r.note("data", fmt.Sprintf("%.4s%.4s", r.Data.Train.Fingerprint(), r.Data.Test.Fingerprint()), nil)
	}
	return nil
}

// note records a setting, unless it is the usual one.
func (r *Run) note(name string, value, usual any) {
	if value != usual {
		r.settings = append(r.settings, fmt.Sprint(name, "=", value))
	}
}

// Fit trains a model under the run's options. With -epochs 0 it does nothing, and the history is nil.
func (r *Run) Fit(ctx context.Context, fit func(context.Context, *datasets.Set, train.Options) (*train.History, error)) (*train.History, error) {
	if r.EvaluatesOnly() {
		return nil, nil //nolint:nilnil // no training, no history
	}
	return fit(ctx, r.Data.Train, r.Options)
}
