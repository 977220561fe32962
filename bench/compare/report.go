package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/x/apcn/bench/internal/harness"
)

// gflop is the arithmetic of a step's matrix products and convolutions, when the model is written out plainly.
// That of the best preset includes Muon's, along the shorter side of each matrix: 1.22 and 1.26.
var gflop = map[string]float64{
	"apcn2-mnist": 5.70, "apcn2-omniglot": 10.63, "lenet300": 0.14, "lenet5": 1.69, "convnet": 23.9,
	"parse-1": 0.008, "parse-128": 1.07, "best-mnist": 2.06, "best-omniglot": 2.44,
}

// report collects the results of one run.
type report struct {
	options
	sides []side
	rows  []row
	rate  float64 // the best GFLOP/s of one core so far
}

// row holds a measurement for each side, ours first.
type row struct {
	workload string
	results  []measurement
}

// add times every side on a workload.
func (r *report) add(ctx context.Context, workload string) error {
	r.rate = max(r.rate, gemmRate(min(r.seconds, 0.3)))
	var results []measurement
	for _, s := range r.sides {
		m, err := s.run(ctx, workload)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s, %s: %s ms\n", workload, s.name, milliseconds(m.Seconds))
		results = append(results, m)
	}
	r.rows = append(r.rows, row{workload, results})
	return nil
}

func (r *report) cores() int { return min(cmp.Or(r.threads, runtime.NumCPU()), runtime.NumCPU()) }

func (r *report) markdown() string {
	if len(r.rows) == 0 {
		return ""
	}
	var times, peaks []string
	for _, s := range r.sides {
		times, peaks = append(times, s.name+", ms"), append(peaks, s.name+", MiB")
	}
	header := slices.Concat([]string{"Workload"}, times, []string{"Fastest peer / ours", "Share of floor"}, peaks)
	var rows [][]string
	for _, row := range r.rows {
		rows = append(rows, row.cells(float64(r.cores())*r.rate))
	}
	var b strings.Builder
	b.WriteString(harness.Table(1, header, rows))
	fmt.Fprintf(&b, "\nThe median step over %v s, and peak resident memory, on %s. The floor is at %d × %.0f GFLOP/s: the cores in use, times the best rate of one.\n\n",
		r.seconds, harness.CPU(), r.cores(), r.rate)
	for i, s := range r.sides {
		fmt.Fprintf(&b, "- %s: %s", s.name, r.rows[0].results[i].About)
		if r.avx2 && s.name == "jax" {
			b.WriteString("; held to AVX2 only in the code that it compiles, not in its matrix libraries")
		}
		b.WriteString("\n")
	}
	return b.String()
}

// cells formats the row for a machine of the given GFLOP/s.
func (r row) cells(rate float64) []string {
	const unknown = "–"
	var times, peaks []string
	for _, m := range r.results {
		peak := unknown
		if m.peak > 0 {
			peak = fmt.Sprint(m.peak >> 20)
		}
		times, peaks = append(times, milliseconds(m.Seconds)), append(peaks, peak)
	}
	ours, peers := r.results[0].Seconds, r.results[1:]
	ratio, share := unknown, unknown
	if len(peers) > 0 {
		fastest := slices.MinFunc(peers, func(a, b measurement) int { return cmp.Compare(a.Seconds, b.Seconds) })
		ratio = fmt.Sprintf("**%.2f**", fastest.Seconds/ours)
	}
	if work, ok := gflop[r.workload]; ok {
		share = fmt.Sprintf("%.0f%%", 100*work/rate/ours)
	}
	return slices.Concat([]string{"`" + r.workload + "`"}, times, []string{ratio, share}, peaks)
}

func milliseconds(seconds float64) string { return harness.Digits(1e3 * seconds) }
