package train

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	estimateAfter = time.Second            // of steps, before the run's length is announced
	redrawEvery   = 200 * time.Millisecond // the bar on a terminal
	remindEvery   = 30 * time.Second       // a line within a long epoch elsewhere
)

// display tells Options.Progress how a run is going. A writer that fails does
// not stop the run.
type display struct {
	run *run
	out io.Writer
	bar *progressbar.ProgressBar // nil unless out is a terminal

	// The pace is measured from the end of the first step, which also pays for
	// the learner's planning.
	paceStep  int
	paceTime  time.Time
	estimated bool
	shown     time.Time // when something was last written
}

// newDisplay announces r.
func newDisplay(r *run) *display {
	d := &display{run: r, out: r.options.Progress}
	if len(r.History.Epochs) == r.options.Epochs {
		d.line("the run in %s is complete: restored it at step %d", r.options.Dir, r.Step)
		return d
	}
	held := ""
	if r.held != nil {
		held = fmt.Sprintf(" (%d more held out)", r.held.Len())
	}
	d.line("training on %d images%s: %d steps, %d an epoch", r.feed.set.Len(), held, r.steps, r.feed.perEpoch)
	if r.Step > 0 {
		d.line("resuming from step %d", r.Step)
	}
	if f, ok := d.out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		d.bar = progressbar.NewOptions(r.steps,
			progressbar.OptionSetWriter(f),
			progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), // it would take resumed steps for instant ones
			progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionClearOnFinish(),
		)
	}
	return d
}

// step follows every step, and nearly always does nothing.
func (d *display) step() {
	r := d.run
	quiet := r.ticked.Sub(d.shown)
	switch {
	case d.out == nil:
	case d.paceTime.IsZero():
		d.paceStep, d.paceTime = r.Step, r.ticked
	case !d.estimated && r.ticked.Sub(d.paceTime) >= estimateAfter:
		d.estimated = true
		if left := d.left(); left > 0 {
			d.line("expected to take about %v more, at %.1f ms a step", left, 1000*d.pace())
		}
	case d.bar != nil && quiet >= redrawEvery:
		_ = d.bar.Set(r.Step)
		d.bar.Describe(d.status())
		d.shown = r.ticked
	case quiet >= remindEvery:
		d.line("step %d/%d  %s", r.Step, r.steps, d.status())
	}
}

// pace is the mean number of seconds a step.
func (d *display) pace() float64 {
	return d.run.ticked.Sub(d.paceTime).Seconds() / float64(d.run.Step-d.paceStep)
}

// left is the time that the remaining steps should take.
func (d *display) left() time.Duration {
	return duration(d.pace() * float64(d.run.steps-d.run.Step)).Round(time.Second)
}

func (d *display) status() string {
	r := d.run
	return fmt.Sprintf("epoch %d/%d  loss %.5g  %v left", len(r.History.Epochs)+1, r.options.Epochs, r.loss(), d.left())
}

func (d *display) epoch(e Epoch) {
	score := ""
	if metric := d.run.History.Metric; metric != "" {
		score = fmt.Sprintf("  validation %s %.5g", metric, e.Score)
	}
	d.line("epoch %d/%d  loss %.5g%s  %.1fs", e.Epoch, d.run.options.Epochs, e.Loss, score, e.Seconds)
}

func (d *display) stopped() {
	if r := d.run; r.folder != nil {
		d.line("stopped at step %d and saved in %s: run it again to continue", r.Step, r.folder.dir)
	}
}

// line writes a line where the bar was.
func (d *display) line(format string, args ...any) {
	if d.out == nil {
		return
	}
	d.clear()
	_, _ = fmt.Fprintf(d.out, format+"\n", args...)
	d.shown = time.Now()
}

// clear takes the bar off the screen until it is next drawn.
func (d *display) clear() {
	if d.bar != nil {
		_ = d.bar.Clear()
	}
}

func duration(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second))
}
