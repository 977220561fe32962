package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/internal/tensorfile"
)

// checkpointEvery is the default of [Options.CheckpointEvery].
const checkpointEvery = 30 * time.Second

// Run trains l on data, and leaves it in the state after the last step.
//
// If o.Dir holds a checkpoint of the same run, Run restores l and continues, to
// the very state that an undisturbed run reaches. If that run is complete, Run
// restores l and returns. A checkpoint of any other run is an error that says
// what differs.
//
// When ctx ends, Run saves a checkpoint and returns ctx.Err(). Once training
// has begun, an error comes with the history so far.
func Run(ctx context.Context, l Learner, data *datasets.Set, o Options) (*History, error) {
	r, err := newRun(l, data, o)
	if err != nil {
		return nil, fmt.Errorf("train: %w", err)
	}
	if o.Dir != "" {
		if r.folder, err = lockFolder(o); err != nil {
			return nil, fmt.Errorf("train: %w", err)
		}
		defer r.folder.release()
		if err := r.resume(data); err != nil {
			return nil, fmt.Errorf("train: %w", err)
		}
	}

	err = r.train(ctx)
	if errors.Is(err, errStopped) {
		return &r.History, ctx.Err()
	}
	if err != nil {
		return &r.History, fmt.Errorf("train: %w", err)
	}
	return &r.History, nil
}

// errStopped says that the context ended.
var errStopped = errors.New("stopped")

// position is all that the loop itself needs in order to continue.
type position struct {
	History History `json:"history"`
	Step    int     `json:"step"`     // steps done
	LossSum float64 `json:"loss_sum"` // over the images of the epoch under way
	Images  int     `json:"images"`   // how many those are

	EpochBegan float64 `json:"epoch_began"` // History.Seconds at the start of that epoch
}

// loss is the mean loss of the epoch under way.
func (p *position) loss() float64 { return p.LossSum / float64(p.Images) }

// run is one call to Run.
type run struct {
	position
	learner Learner
	options Options
	feed    *feed
	held    *datasets.Set // nil without validation
	steps   int           // in the whole run
	folder  *folder       // nil without Options.Dir
	display *display

	ticked time.Time // when History.Seconds was last brought up to date
	saved  time.Time // when the last checkpoint was complete
}

func newRun(l Learner, data *datasets.Set, o Options) (*run, error) {
	if l == nil {
		return nil, errors.New("the learner is nil")
	}
	err := o.validate(data)
	if err != nil {
		return nil, err
	}
	if f, ok := l.(Freezer); ok {
		if err := f.Freeze(o.Freeze); err != nil {
			return nil, fmt.Errorf("Options.Freeze: %w", err)
		}
	} else if len(o.Freeze) > 0 {
		return nil, fmt.Errorf("Options.Freeze is %q, but the learner, a %T, is no train.Freezer", o.Freeze, l)
	}
	r := &run{learner: l, options: o}
	if o.Validation > 0 {
		if data, r.held, err = data.Split(o.Validation, o.Seed); err != nil {
			return nil, fmt.Errorf("Options.Validation: %w", err)
		}
		if r.held.Len() == 0 {
			return nil, fmt.Errorf("Options.Validation is %v, which holds out none of the %d images; use a larger share, or 0", o.Validation, data.Len())
		}
		r.History.Metric = cmp.Or(o.Metric, "score")
	}
	r.feed = newFeed(data, o)
	r.steps = o.Epochs * r.feed.perEpoch
	return r, nil
}

// train runs the epochs that remain.
func (r *run) train(ctx context.Context) error {
	r.display = newDisplay(r)
	defer r.display.clear()
	if len(r.History.Epochs) == r.options.Epochs {
		return nil
	}
	r.ticked, r.saved = time.Now(), time.Now()
	for len(r.History.Epochs) < r.options.Epochs {
		err := r.epoch(ctx)
		if errors.Is(err, errStopped) {
			if err := r.save(); err != nil {
				return err
			}
			r.display.stopped()
		}
		if err != nil {
			return err
		}
	}
	return r.save()
}

// epoch completes the epoch under way, which may lack only its score.
func (r *run) epoch(ctx context.Context) error {
	e := Epoch{Epoch: len(r.History.Epochs) + 1}
	e.Step = e.Epoch * r.feed.perEpoch
	for r.Step < e.Step {
		if ctx.Err() != nil {
			return errStopped
		}
		if err := r.step(); err != nil {
			return fmt.Errorf("step %d (epoch %d): %w", r.Step, e.Epoch, err)
		}
		r.tick()
		r.display.step()
		if r.folder != nil && r.ticked.Sub(r.saved) >= cmp.Or(r.options.CheckpointEvery, checkpointEvery) {
			if err := r.save(); err != nil {
				return err
			}
		}
	}

	if r.held != nil {
		var err error
		switch e.Score, err = r.learner.Score(ctx, r.held); {
		case err != nil && ctx.Err() != nil:
			return errStopped
		case err != nil:
			return fmt.Errorf("validation after epoch %d: %w", e.Epoch, err)
		case !finite(e.Score):
			return fmt.Errorf("validation after epoch %d: the %s is %v", e.Epoch, r.History.Metric, e.Score)
		}
	}
	r.tick()
	e.Loss, e.Rate, e.Seconds = r.loss(), r.clock(e.Step-1).Rate, r.History.Seconds-r.EpochBegan
	r.History.Epochs = append(r.History.Epochs, e)
	r.LossSum, r.Images, r.EpochBegan = 0, 0, r.History.Seconds

	if r.folder != nil {
		if err := r.folder.logEpoch(e); err != nil {
			return err
		}
	}
	r.display.epoch(e)
	if r.options.OnEpoch != nil {
		r.options.OnEpoch(e)
	}
	return nil
}

// step makes one update.
func (r *run) step() error {
	batch := r.feed.at(r.Step)
	loss, err := r.learner.Step(batch, r.clock(r.Step))
	if err != nil {
		return err
	}
	if !finite(loss) {
		return fmt.Errorf("the loss is %v; a lower learning rate may help", loss)
	}
	r.Step++
	r.LossSum += loss * float64(batch.Size)
	r.Images += batch.Size
	return nil
}

func (r *run) clock(step int) Clock {
	c := Clock{Step: step, Steps: r.steps}
	if c.Rate = r.options.Rate.At(c.Progress()); r.steps == 1 && c.Rate == 0 {
		c.Rate = r.options.Rate.At(0.5) // a warm-up would waste the only step
	}
	return c
}

// tick brings the running time up to date.
func (r *run) tick() {
	now := time.Now()
	r.History.Seconds += now.Sub(r.ticked).Seconds()
	r.ticked = now
}

// save writes a checkpoint. Without a folder it only checks that the state is
// fit for one, since a last update can go wrong after a finite loss.
func (r *run) save() (err error) {
	r.tick()
	if r.folder != nil {
		err = r.folder.save(r.learner, r.position)
	} else {
		_, err = tensorfile.Checksum(state(r.learner))
	}
	if err != nil {
		return fmt.Errorf("after %d steps: %w", r.Step, err)
	}
	r.saved = time.Now()
	return nil
}
