package train

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/x/apcn/datasets"
)

// Options describe a run. [Run] needs Epochs, BatchSize and Rate; the
// ready-made models have defaults for the last two.
//
// The options that decide the result are those that marshal to JSON. They must
// be the same for a run to resume.
type Options struct {
	Epochs    int      // passes over the training images
	BatchSize int      // images a step; an epoch's last batch may be shorter
	Seed      uint64   // decides the validation split, the order and the augmentation
	Rate      Schedule // the learning rate

	// Validation is the share of the images that is held out and scored after
	// each epoch. With 0, all images are trained on and none is scored.
	Validation float64

	// Augment varies the training images. Held-out images are left as they are.
	Augment Augment

	// Freeze names the scopes or parameters that training leaves as they are, to
	// the bit, such as "level0/state" or "0". A name is made of whole path
	// elements, and may be a pattern for [path.Match], such as "level*/state".
	Freeze []string `json:",omitempty"`

	// Dir is the folder for log.csv and checkpoint.safetensors. If it holds a
	// checkpoint, the run continues from there. With "", nothing is written.
	Dir string `json:"-"`

	// CheckpointEvery is the time between checkpoints, which bounds the work that
	// a crash can cost. The default is 30 seconds.
	CheckpointEvery time.Duration `json:"-"`

	// TensorBoard also logs the epochs to the folder "tensorboard" in Dir.
	TensorBoard bool `json:"-"`

	// Progress receives a line for each epoch and, if it is a terminal, a
	// progress bar. With nil, the run is silent.
	Progress io.Writer `json:"-"`

	// Metric names the result of [Learner.Score] in logs. The default is "score".
	Metric string `json:"-"`

	// OnEpoch, if set, is called after each epoch, while the learner is idle.
	// It must not change the learner's state. After a crash, it is called again
	// for the epochs that are repeated.
	OnEpoch func(Epoch) `json:"-"`
}

func (o Options) validate(data *datasets.Set) error {
	if data == nil || data.Len() == 0 {
		return errors.New("the data set has no images")
	}
	if o.Epochs < 1 {
		return fmt.Errorf("Options.Epochs is %d, want at least 1", o.Epochs)
	}
	if o.BatchSize < 1 {
		return fmt.Errorf("Options.BatchSize is %d, want at least 1", o.BatchSize)
	}
	if o.Epochs > math.MaxInt/batches(data.Len(), o.BatchSize) {
		return fmt.Errorf("Options.Epochs is %d, which is more steps than an int can count", o.Epochs)
	}
	if err := o.Rate.Validate(); err != nil {
		return fmt.Errorf("Options.Rate: %w", err)
	}
	if i := slices.IndexFunc(o.Rate, func(p Point) bool { return p.Value < 0 }); i >= 0 {
		return fmt.Errorf("Options.Rate: point %d has the negative value %v", i, o.Rate[i].Value)
	}
	if !finite(o.Validation) || o.Validation < 0 || o.Validation >= 1 {
		return fmt.Errorf("Options.Validation is %v, want a share of at least 0 and below 1", o.Validation)
	}
	if o.CheckpointEvery < 0 {
		return fmt.Errorf("Options.CheckpointEvery is %v, want a positive time, or 0 for the default", o.CheckpointEvery)
	}
	if o.TensorBoard && o.Dir == "" {
		return errors.New("Options.TensorBoard needs a folder in Options.Dir")
	}
	if err := o.Augment.validate(data.Shape()); err != nil {
		return fmt.Errorf("Options.Augment.%w", err)
	}
	return nil
}
