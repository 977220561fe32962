package bench

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/x/apcn/sblwta"
)

// Lookup returns one of the [Workloads] by name. Other sizes may follow the name, as in
// "lenet5:batch=7,widths=22x50x300", and the peers' driver reads the same text in the same way.
// Every workload has a batch and a side. An APCN-2 that trains also has low and macro, its bottom-level
// units and its macro-steps. A classifier has channels and widths, one for each hidden layer.
func Lookup(text string) (Workload, error) {
	name, changes, resized := strings.Cut(text, ":")
	var names []string
	for _, w := range Workloads() {
		if w.Name != name {
			names = append(names, w.Name)
			continue
		}
		if !resized {
			return w, nil
		}
		for change := range strings.SplitSeq(changes, ",") {
			if err := w.set(change); err != nil {
				return Workload{}, fmt.Errorf("%s: %w", text, err)
			}
		}
		switch {
		case w.hidden != nil:
			return Classifier(text, w.Batch, w.Side, w.Channels, w.hidden), nil
		case w.preset != nil:
			return Best(text, w.Batch, w.Side), nil
		case w.Trains:
			return APCN(text, w.Batch, w.Side, w.Channels, w.low, w.macro), nil
		}
		return Parse(text, w.Batch, w.Side), nil
	}
	return Workload{}, fmt.Errorf("there is no workload %q, only %s", name, strings.Join(names, ", "))
}

// set records one change, SIZE=VALUE.
func (w *Workload) set(change string) (err error) {
	sizes := map[string]*int{"batch": &w.Batch, "side": &w.Side}
	if w.hidden != nil {
		sizes["channels"], sizes["widths"] = &w.Channels, nil
	} else if w.macro > 0 {
		sizes["low"], sizes["macro"] = &w.low, &w.macro
	}
	key, value, _ := strings.Cut(change, "=")
	switch size, ok := sizes[key]; {
	case !ok:
		return fmt.Errorf("there is no size %q, only %s", key, strings.Join(slices.Sorted(maps.Keys(sizes)), ", "))
	case key == "widths":
		return setWidths(w.hidden, value)
	default:
		if *size, err = strconv.Atoi(value); err != nil || *size < 1 {
			return fmt.Errorf("%s is %q, want a whole number of at least 1", key, value)
		}
		return nil
	}
}

func setWidths(layers sblwta.Stack, value string) error {
	widths := strings.Split(value, "x")
	if len(widths) != len(layers) {
		return fmt.Errorf("widths is %q, want %d numbers joined by x, one for each hidden layer", value, len(layers))
	}
	for i, text := range widths {
		width, err := strconv.Atoi(text)
		if err != nil || width < 1 || width%layers[i].Units != 0 {
			return fmt.Errorf("widths holds %q, want a positive multiple of the %d units of a block", text, layers[i].Units)
		}
		layers[i].Blocks = width / layers[i].Units
	}
	return nil
}
