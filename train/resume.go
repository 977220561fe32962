package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/x/apcn/datasets"
)

// identity is all that decides the result of a run.
type identity struct {
	// Settings is the JSON of the model's settings, the options and the data's
	// size and fingerprint.
	Settings json.RawMessage `json:"settings"`

	// Start is the checksum of the learner's weights before the first step.
	Start string `json:"start"`
}

func identify(l Learner, data *datasets.Set, o Options) (id identity, err error) {
	id.Settings, err = json.Marshal(map[string]any{
		"Model":   l.Settings(),
		"Options": o,
		"Data":    map[string]any{"Images": data.Len(), "Fingerprint": data.Fingerprint()},
	})
	if err != nil {
		return id, fmt.Errorf("the learner's settings: %w", err)
	}
	if id.Start, err = fingerprint(l); err != nil {
		return id, fmt.Errorf("the learner's weights: %w", err)
	}
	return id, nil
}

// resume restores the run and its learner from the folder's checkpoint, or
// claims a folder that has none. Another run's files are left untouched.
func (r *run) resume(data *datasets.Set) error {
	id, err := identify(r.learner, data, r.options)
	if err != nil {
		return err
	}
	saved, file, err := r.folder.load()
	if errors.Is(err, fs.ErrNotExist) {
		return r.folder.claim(id, r.learner, r.position)
	}
	if err != nil {
		return err
	}

	diffs := differences("", decode(saved.Settings), decode(id.Settings))
	// A learner that was stopped and is run again has the checkpoint's weights.
	if len(diffs) == 0 && id.Start != saved.Start && id.Start != saved.Now {
		diffs = append(diffs, "the starting weights differ")
	}
	if len(diffs) > 0 {
		return fmt.Errorf("%s holds a different run: %s; choose another folder, or empty this one to start again",
			r.folder.dir, strings.Join(diffs, "; "))
	}

	if !r.reaches(saved.position) {
		return fmt.Errorf("%s is damaged: the run has no step %d after %d epochs",
			r.folder.checkpointPath(), saved.Step, len(saved.History.Epochs))
	}
	if lock, ok := r.learner.(sync.Locker); ok {
		lock.Lock()
		defer lock.Unlock()
	}
	if err := file.ReadInto(state(r.learner)); err != nil {
		return fmt.Errorf("%s: %w", r.folder.checkpointPath(), err)
	}
	saved.History.Metric, saved.History.ResumedFromStep = r.History.Metric, saved.Step
	r.position = saved.position
	return r.folder.adopt(saved.identity, r.History)
}

// reaches reports whether the run passes through p.
func (r *run) reaches(p position) bool {
	inEpoch := p.Step - len(p.History.Epochs)*r.feed.perEpoch
	return p.Step <= r.steps && 0 <= inEpoch && inEpoch <= r.feed.perEpoch
}

// decode returns the tree of JSON text, or nil if there is none. Numbers stay
// text, since a float64 cannot tell large seeds apart.
func decode(text []byte) (tree any) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if d.Decode(&tree) != nil {
		return nil
	}
	return tree
}

// differences describes each field in which two JSON trees differ.
func differences(path string, was, is any) (diffs []string) {
	a, aIsObject := was.(map[string]any)
	b, bIsObject := is.(map[string]any)
	if aIsObject && bIsObject {
		both := maps.Clone(a)
		maps.Copy(both, b)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			diffs = append(diffs, differences(path+"."+key, a[key], b[key])...)
		}
		return diffs
	}
	before, _ := json.Marshal(was) // what was decoded can be encoded
	now, _ := json.Marshal(is)
	if bytes.Equal(before, now) {
		return nil
	}
	return []string{fmt.Sprintf("%s was %s and is now %s", strings.TrimPrefix(path, "."), before, now)}
}
