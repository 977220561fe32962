package experiment

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"

	"github.com/x/apcn/internal/atomicfile"
)

// ownerName is the file that says which run a folder belongs to.
const ownerName = "run.txt"

// outputs matches what a run writes.
var outputs = []string{"results.json", "report.html", "model.*", "*.png", "*.gif", "checkpoint.safetensors", "*/checkpoint.safetensors"}

// unsafeInName matches what a flag's value must not bring into the name of a folder.
var unsafeInName = regexp.MustCompile(`[^\pL\pN_.,+-]+`)

// Claim takes the output folder until [Run.Release]. A folder with the output of any other run is an error.
func (r *Run) Claim() error {
	words := append([]string{r.Flags.Name()}, r.settings...)
	r.Options.Dir = cmp.Or(r.out, filepath.Join("out", unsafeInName.ReplaceAllString(strings.Join(words, "_"), "-")))
	if err := os.MkdirAll(r.Options.Dir, 0o777); err != nil {
		return fmt.Errorf("-out: %w", err)
	}
	r.lock = flock.New(r.Path(".run.lock"), flock.SetPermissions(0o666))
	if locked, err := r.lock.TryLock(); err != nil {
		return fmt.Errorf("-out: %w", err)
	} else if !locked {
		return fmt.Errorf("another run is using %s; wait for it, or choose another -out", r.Options.Dir)
	}
	err := r.own(strings.Join(words, " -"))
	if err == nil {
		err = atomicfile.CleanDir(r.Options.Dir) // of a model or report that a kill cut short
	}
	if err != nil {
		r.Release()
	}
	return err
}

// own marks the folder as that of a command, unless another has left something in it.
func (r *Run) own(command string) error {
	text, _ := os.ReadFile(r.Path(ownerName)) // a folder without one is nobody's
	owner := strings.TrimSpace(string(text))
	if owner == command {
		return nil
	}
	for _, pattern := range outputs {
		if found, _ := fs.Glob(os.DirFS(r.Options.Dir), pattern); len(found) > 0 { // the patterns are valid
			return fmt.Errorf("%s holds %s from another run (%s), and this is %q; choose another -out, or empty that folder",
				r.Options.Dir, found[0], cmp.Or(owner, "of an unknown command"), command)
		}
	}
	return r.WriteFile(ownerName, []byte(command+"\n"))
}

// Release gives up the output folder.
func (r *Run) Release() {
	_ = r.lock.Unlock() // the results are on disk whatever this returns
}

// Path returns the path of a file in the output folder.
func (r *Run) Path(name string) string { return filepath.Join(r.Options.Dir, name) }

// WriteFile replaces a file in the output folder, whole or not at all.
func (r *Run) WriteFile(name string, data []byte) error {
	return atomicfile.WriteBytes(r.Path(name), data)
}
