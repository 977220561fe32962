package modeltest

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/internal/tensorfile"
	"github.com/x/apcn/nn"
)

// contents is a model file, taken apart.
type contents struct {
	tensors []tensorfile.Tensor
	meta    map[string]string
}

func (k Kind[M]) wrongFiles(t *testing.T) {
	file, path := Bytes(t, k.make(t, 1)), filepath.Join(t.TempDir(), "wrong.safetensors")
	_, err := k.Open(path)
	require.ErrorIs(t, err, fs.ErrNotExist)

	for want, change := range map[string]func(c *contents){
		`format is "other"`:      func(c *contents) { c.meta["format"] = "other" },
		`format is ""`:           func(c *contents) { c.meta = nil },
		`format version "99"`:    func(c *contents) { c.meta["version"] = "99" },
		"file's configuration":   func(c *contents) { c.meta["config"] = "{" },
		`unknown field "future"`: func(c *contents) { c.meta["config"] = strings.Replace(c.meta["config"], "{", `{"future":1,`, 1) },
		"Input:":                 func(c *contents) { c.meta["config"] = "null" },
		"there is no parameter":  func(c *contents) { c.tensors = c.tensors[1:] },
		", 1), but this use needs": func(c *contents) {
			c.tensors[0].Shape = append(c.tensors[0].Shape, 1)
		},
		"no use for the parameter stray": func(c *contents) {
			c.tensors = append(c.tensors, tensorfile.Tensor{Name: "stray", Shape: []int{1}, Data: []float32{1}})
		},
	} {
		parsed, err := tensorfile.Parse(file)
		require.NoError(t, err)
		c := contents{meta: parsed.Meta}
		c.tensors, err = parsed.Tensors()
		require.NoError(t, err)
		change(&c)
		require.NoError(t, tensorfile.Save(path, c.tensors, c.meta))
		_, err = k.Open(path)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, path)
	}

	// A configuration that claims huge sizes is refused before they are allocated.
	for _, field := range []string{"height|width", "units", "blocks", "size", "kernel", "pad", "option", "bottleneck"} {
		for _, claim := range []string{"16384", "1000000000"} {
			parsed, err := tensorfile.Parse(file)
			require.NoError(t, err)
			tensors, err := parsed.Tensors()
			require.NoError(t, err)
			parsed.Meta["config"] = regexp.MustCompile(`("(?:`+field+`)":)\d+`).ReplaceAllString(parsed.Meta["config"], "${1}"+claim)
			require.NoError(t, tensorfile.Save(path, tensors, parsed.Meta))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err = k.Open(path) // some models have no use for the field, or suit any size
			runtime.ReadMemStats(&after)
			require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20), "bytes allocated when %s is %s, with the error %v", field, claim, err)
		}
	}

	// A cut or a changed bit anywhere is an error, or leaves the same weights.
	want := k.make(t, 1)
	for at := 0; at < len(file); at += 1 + len(file)/61 {
		_, err := k.Load(file[:at])
		require.Error(t, err, "cut at byte %d", at)
		damaged := slices.Clone(file)
		damaged[at] ^= 1
		if m, err := k.Load(damaged); err == nil {
			require.ElementsMatch(t, want.Params().Params(), m.Params().Params(), "a change at byte %d", at)
		}
	}
}

func (k Kind[M]) python(t *testing.T) {
	const script = `
import json, sys
from safetensors import safe_open
with safe_open(sys.argv[1], "numpy") as f:
    json.loads(f.metadata()["config"])
    print(json.dumps([{"Name": k, "Shape": f.get_tensor(k).shape, "Data": f.get_tensor(k).ravel().tolist()} for k in f.keys()]))
`
	python := os.Getenv("APCN_JAX")
	if python == "" {
		t.Skip("set APCN_JAX to a Python that has NumPy and safetensors")
	}
	m, path := k.fitted(t, 1, Bars(t, 6), Options(2, 6)), filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, m.Save(path))
	out, err := exec.CommandContext(t.Context(), python, "-c", script, path).CombinedOutput()
	require.NoError(t, err, "%s", out)
	var read []nn.Param
	require.NoError(t, json.Unmarshal(out, &read))
	require.Len(t, read, len(m.Params().Params()))
	for _, p := range read {
		want, _ := m.Params().Lookup(p.Name)
		require.True(t, slices.Equal(want.Shape, p.Shape) && slices.Equal(want.Data, p.Data), p.Name)
	}
}

var record = flag.Bool("record", false, "write the saved models of testdata that do not exist yet")

// Saved requires that a committed model still opens and predicts what it did. With the flag -record,
// a missing one is trained and written first. A file that exists is never replaced: users have its like.
func (k Kind[M]) Saved(t *testing.T, path string, predict func(m M, inputs []float32) []float32) {
	t.Helper()
	inputs, expected := Inputs(Bars(t, 3)), strings.TrimSuffix(path, filepath.Ext(path))+".json"
	if _, err := os.Stat(path); err != nil && *record {
		m := k.fitted(t, 1, Bars(t, 60), Options(20, 10))
		text, err := json.Marshal(predict(m, inputs))
		require.NoError(t, err)
		require.NoError(t, m.Save(path))
		require.NoError(t, os.WriteFile(expected, append(text, '\n'), 0o600))
	}
	m, err := k.Open(path)
	require.NoError(t, err)
	text, err := os.ReadFile(expected)
	require.NoError(t, err)
	var want []float32
	require.NoError(t, json.Unmarshal(text, &want))
	require.InDeltaSlice(t, want, predict(m, inputs), 1e-4)
}
