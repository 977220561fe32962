package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/x/apcn/internal/atomicfile"
	"github.com/x/apcn/internal/tensorfile"
)

// The files of a run.
const (
	checkpointName = "checkpoint.safetensors"
	logName        = "log.csv"
	boardName      = "tensorboard"
	lockName       = ".lock"
)

// What the metadata of a checkpoint says of its format.
const (
	checkpointFormat  = "apcn-checkpoint"
	checkpointVersion = "1"
)

// checkpoint is what a checkpoint file holds beside the learner's state.
type checkpoint struct {
	identity
	position
	Now string `json:"now"` // the checksum of its weights
}

// folder is Options.Dir, locked for one run.
type folder struct {
	dir   string
	lock  *flock.Flock
	id    identity
	log   csvLog
	board *boardLog // nil without Options.TensorBoard
}

// lockFolder takes a lock that the system releases if the process dies.
func lockFolder(o Options) (*folder, error) {
	dir := o.Dir
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("Options.Dir: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o666))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("Options.Dir: locking %s: %w", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("another run is using %s; wait for it, or choose another folder", dir)
	}
	f := &folder{dir: dir, lock: lock, log: csvLog{path: filepath.Join(dir, logName)}}
	if o.TensorBoard {
		f.board = &boardLog{dir: filepath.Join(dir, boardName)}
	}
	return f, nil
}

// release leaves the lock file in place: were it removed, two runs could each
// lock a different file of that name.
func (f *folder) release() {
	f.board.close()
	_ = f.lock.Unlock() // the run's results are on disk whatever this returns
}

func (f *folder) checkpointPath() string { return filepath.Join(f.dir, checkpointName) }

// claim starts a run in a folder without a checkpoint. Saving one at once
// marks the folder as this run's, and shows that there is room for it.
func (f *folder) claim(id identity, l Learner, at position) error {
	if _, err := os.Lstat(f.log.path); err == nil {
		return fmt.Errorf("%s has a %s but no %s to continue from; choose another folder, or remove the log",
			f.dir, logName, checkpointName)
	}
	if err := atomicfile.Clean(f.checkpointPath()); err != nil {
		return err
	}
	f.id = id
	if err := f.save(l, at); err != nil {
		return err
	}
	return f.resetLogs(at.History)
}

// adopt continues the run whose checkpoint the folder holds, and drops what
// that run wrote after it.
func (f *folder) adopt(id identity, h History) error {
	if err := atomicfile.Clean(f.checkpointPath()); err != nil {
		return err
	}
	f.id = id
	return f.resetLogs(h)
}

// resetLogs makes the logs show h.
func (f *folder) resetLogs(h History) error { return errors.Join(f.log.reset(h), f.board.reset(h)) }

func (f *folder) logEpoch(e Epoch) error { return errors.Join(f.log.add(e), f.board.add(e)) }

func (f *folder) save(l Learner, at position) error {
	now, err := fingerprint(l)
	if err != nil {
		return err
	}
	record, err := json.Marshal(checkpoint{f.id, at, now})
	if err != nil {
		return err
	}
	return tensorfile.Save(f.checkpointPath(), state(l), map[string]string{
		"format":  checkpointFormat,
		"version": checkpointVersion,
		"run":     string(record),
	})
}

func (f *folder) load() (c checkpoint, file *tensorfile.File, err error) {
	path := f.checkpointPath()
	if file, err = tensorfile.Open(path); err != nil {
		return c, nil, err
	}
	if file.Meta["format"] != checkpointFormat {
		return c, nil, fmt.Errorf("%s is not a training checkpoint", path)
	}
	if v := file.Meta["version"]; v != checkpointVersion {
		return c, nil, fmt.Errorf("%s has format version %q, and this library reads version %s", path, v, checkpointVersion)
	}
	if err := json.Unmarshal([]byte(file.Meta["run"]), &c); err != nil {
		return c, nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return c, file, nil
}
