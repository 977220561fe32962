package experiment

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"path"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/x/apcn/train"
	"github.com/x/apcn/train/board"
	"github.com/x/apcn/viz"
)

// Results is the content of results.json. What does not apply to a run is left out.
type Results struct {
	TestMSE     *float64 `json:"test_mse,omitempty"`
	TransferMSE *float64 `json:"transfer_mse,omitempty"`
	TestError   *float64 `json:"test_error,omitempty"` // in percent
	Weights     *int     `json:"weights,omitempty"`    // kept in the model
	Glimpses    *float64 `json:"glimpses,omitempty"`   // the mean for an image, the initial one included
	Bytes       *int     `json:"bytes,omitempty"`      // of model.sbl
	// Seconds is the time of the training, across any interruptions, or else that of the evaluation.
	Seconds         float64 `json:"seconds"`
	ResumedFromStep int     `json:"resumed_from_step"`
}

// Report gathers what a run found out.
type Report struct {
	viz.Report
	Results Results

	trained bool
	files   map[string]image.Image
	failed  error
}

// Picture adds a figure, which is also saved under the given file name. It returns
// a function that takes the results of a call to viz, and leaves any error to [Run.Finish].
func (p *Report) Picture(file, title, caption string) func(image.Image, error) {
	return func(img image.Image, err error) {
		if err != nil {
			p.failed = errors.Join(p.failed, fmt.Errorf("%s: %w", file, err))
			return
		}
		if p.files == nil {
			p.files = map[string]image.Image{}
		}
		p.files[file] = img
		p.Figures = append(p.Figures, viz.Figure{Title: title, Caption: caption, Image: img})
	}
}

// Training records a model's history, unless that is nil. The learning curve shows the score
// on the held-out images, which the label names and the caption explains, or without any the loss.
func (p *Report) Training(h *train.History, file, label, caption string) {
	if h == nil {
		return
	}
	p.trained = true
	p.Results.Seconds += h.Seconds
	p.Results.ResumedFromStep += h.ResumedFromStep
	var scores, losses []float64
	for _, e := range h.Epochs {
		scores, losses = append(scores, e.Score), append(losses, e.Loss)
	}
	if h.Metric == "" {
		scores, label, caption = losses, "Training loss", "The mean training loss of each epoch. No images were held out."
	}
	p.Picture(file, "Learning curve", caption)(viz.Chart{
		X: viz.Axis{Label: "Epoch"}, Y: viz.Axis{Label: label, Log: h.Metric != ""}, Series: []viz.Series{{Y: scores}},
	}.Draw())
}

// Finish prints the report's tables, and writes results.json, the pictures, report.html and, with -tensorboard, their events.
// A picture that could not be drawn is an error, but costs nothing else.
func (r *Run) Finish(p *Report) error {
	if !p.trained {
		p.Results.Seconds = time.Since(r.began).Seconds()
	}
	p.Summary = strings.TrimSpace(r.summary(p.Results.Seconds) + "\n" + p.Summary)
	for _, table := range p.Tables {
		r.print(table)
	}
	results, err := json.MarshalIndent(p.Results, "", "  ")
	if err == nil {
		err = r.WriteFile("results.json", append(results, '\n'))
	}
	for name, img := range p.files {
		if movie, ok := img.(*viz.Animation); ok {
			err = errors.Join(err, viz.SaveGIF(r.Path(name), movie))
		} else {
			err = errors.Join(err, viz.SavePNG(r.Path(name), img))
		}
	}
	if err == nil && r.Options.TensorBoard {
		err = r.board(results, p.files)
	}
	if err := errors.Join(err, p.Save(r.Path("report.html"))); err != nil {
		return err
	}
	r.Printf("\nThe report is %s, with the model and results.json beside it.\n", r.Path("report.html"))
	return p.failed
}

// board logs the results and the pictures for TensorBoard, as a run beside that of the epochs.
func (r *Run) board(results []byte, pictures map[string]image.Image) error {
	var scalars map[string]float64
	if err := json.Unmarshal(results, &scalars); err != nil {
		return err
	}
	events, err := board.Open(r.Path("tensorboard/report"), 0)
	if err != nil {
		return err
	}
	for name, value := range scalars {
		err = cmp.Or(err, events.Scalar("results/"+name, 0, value))
	}
	for name, img := range pictures {
		err = cmp.Or(err, events.Picture("report/"+strings.TrimSuffix(name, path.Ext(name)), 0, img))
	}
	return cmp.Or(err, events.Close())
}

func (r *Run) summary(seconds float64) string {
	command := "Command: " + strings.Join(append([]string{r.Flags.Name()}, r.Args...), " ")
	if r.EvaluatesOnly() {
		return command + "\nEvaluated without training."
	}
	o := r.Options
	return fmt.Sprintf("%s\nEpochs: %d. Seed: %d. Held out: %.3g%% of %d training images. Training time: %v.",
		command, o.Epochs, o.Seed, 100*o.Validation, r.Data.Train.Len(), time.Duration(seconds*float64(time.Second)).Round(time.Second))
}

func (r *Run) print(t viz.Table) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{t.Header}, t.Rows...) {
		if row != nil {
			_, _ = fmt.Fprintln(columns, "  "+strings.Join(row, "\t")) // a Builder does not fail
		}
	}
	_ = columns.Flush()
	r.Printf("\n%s\n%s", t.Title, &text)
}
