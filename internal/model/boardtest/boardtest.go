// Package boardtest reads event files with TensorBoard's own reader.
package boardtest

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Run is what TensorBoard shows of a folder, by tag.
type Run struct {
	Scalars  map[string][][2]float64 // step and value
	Pictures map[string][][3]int     // step, and the width and height of the decoded PNG
}

const script = `
import io, json, sys
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
run = EventAccumulator(sys.argv[1], size_guidance={"scalars": 0, "images": 0}).Reload()
json.dump({
    "Scalars": {tag: [[e.step, e.value] for e in run.Scalars(tag)] for tag in run.Tags()["scalars"]},
    "Pictures": {tag: [[e.step, *Image.open(io.BytesIO(e.encoded_image_string)).size] for e in run.Images(tag)] for tag in run.Tags()["images"]},
}, sys.stdout)
`

// Read returns the run in a folder, or skips the test if there is no TensorBoard.
func Read(t *testing.T, dir string) (run Run) {
	t.Helper()
	python := os.Getenv("APCN_TENSORBOARD")
	if python == "" {
		t.Skip("set APCN_TENSORBOARD to a Python that has TensorBoard")
	}
	var log strings.Builder
	command := exec.CommandContext(t.Context(), python, "-c", script, dir)
	command.Stderr = &log
	out, err := command.Output()
	require.NoError(t, err, log.String())
	require.NoError(t, json.Unmarshal(out, &run))
	return run
}
