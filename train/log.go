package train

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/x/apcn/train/board"
)

// csvLog is a file with a row for each epoch. It is a copy of the history,
// which the checkpoint holds, so a row torn by a crash is mended on resuming.
type csvLog struct {
	path   string
	scored bool // whether there is a column for the validation score
}

// reset makes the file show h.
func (l *csvLog) reset(h History) error {
	l.scored = h.Metric != ""
	header := []string{"epoch", "step", "loss", "rate", "seconds"}
	if l.scored {
		header = append(header, "validation_"+h.Metric)
	}
	rows := [][]string{header}
	for _, e := range h.Epochs {
		rows = append(rows, l.row(e))
	}
	return l.write(os.O_TRUNC, rows...)
}

func (l *csvLog) add(e Epoch) error {
	return l.write(os.O_APPEND, l.row(e))
}

func (l *csvLog) row(e Epoch) []string {
	row := []string{
		strconv.Itoa(e.Epoch), strconv.Itoa(e.Step),
		fmt.Sprintf("%.8g", e.Loss), fmt.Sprintf("%.8g", e.Rate), fmt.Sprintf("%.3f", e.Seconds),
	}
	if l.scored {
		row = append(row, fmt.Sprintf("%.8g", e.Score))
	}
	return row
}

func (l *csvLog) write(flag int, rows ...[]string) error {
	f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(csv.NewWriter(f).WriteAll(rows), f.Close())
}

// boardLog is a copy of the history for TensorBoard. A nil one logs nothing.
type boardLog struct {
	dir    string
	metric string
	events *board.Log
}

// reset makes TensorBoard show h, in place of what earlier calls logged.
func (l *boardLog) reset(h History) (err error) {
	if l == nil {
		return nil
	}
	l.metric = h.Metric
	l.events, err = board.Open(l.dir, 0)
	for i := 0; err == nil && i < len(h.Epochs); i++ {
		err = l.add(h.Epochs[i])
	}
	return err
}

func (l *boardLog) add(e Epoch) error {
	if l == nil {
		return nil
	}
	err := cmp.Or(
		l.events.Scalar("train/loss", e.Step, e.Loss),
		l.events.Scalar("train/rate", e.Step, e.Rate),
		l.events.Scalar("train/seconds", e.Step, e.Seconds),
	)
	if err != nil || l.metric == "" {
		return err
	}
	return l.events.Scalar("validation/"+l.metric, e.Step, e.Score)
}

func (l *boardLog) close() {
	if l != nil && l.events != nil {
		_ = l.events.Close() // each write has reported its error
	}
}
