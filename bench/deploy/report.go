package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/x/apcn/bench/internal/harness"
)

// report holds the results on one model.
type report struct {
	*subject
	options
	agreement
	races      []race
	ours, peer string // versions and settings
}

func (r *report) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## `%s`: %s, %d bytes\n\n", r.path, r.name, len(r.file))
	var rows [][]string
	for _, race := range r.races {
		rows = append(rows, race.cells())
	}
	b.WriteString(harness.Table(1, []string{"Task", "Ours, µs", "ORT unpruned, µs", "ORT on our export, µs", "Unpruned / ours", "Export / ours"}, rows))
	fmt.Fprintf(&b, "\nThe export passes `onnx.checker`. ONNX Runtime gives our label on %d of %d test images. An image's logits differ by %.1g in the median, and by %.1g at most.\n",
		r.sameLabel, r.images, r.medianGap, r.maxGap)
	fmt.Fprintf(&b, "\nThe time of a call, as the median of %d interleaved turns of %v s, on %s.\n\n- Ours: %s\n- ORT: %s, at the fastest of its settings:\n",
		r.rounds, r.seconds, harness.CPU(), r.ours, r.peer)
	for _, race := range r.races {
		fmt.Fprintf(&b, "  - %s: unpruned (%s), export (%s)\n", race.name, fastest(race.sides[1]).settings, fastest(race.sides[2]).settings)
	}
	return b.String() + "\n"
}

func fastest(side []*contender) *contender {
	return slices.MinFunc(side, func(a, b *contender) int { return cmp.Compare(a.seconds(), b.seconds()) })
}

func (r race) cells() []string {
	cells := []string{r.name}
	for _, side := range r.sides {
		cells = append(cells, harness.Digits(1e6*fastest(side).seconds()))
	}
	for _, side := range r.sides[1:] {
		cells = append(cells, fmt.Sprintf("**%.2f**", fastest(side).seconds()/fastest(r.sides[0]).seconds()))
	}
	return cells
}
