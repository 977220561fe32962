// Package clitest helps to test the examples' commands.
package clitest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/viz"
)

// Command is the function of an example, in the form that [cli.Main] takes.
type Command func(context.Context, cli.Env) error

// Try runs the command on the words of a line.
func (c Command) Try(t *testing.T, line string) (stdout, stderr string, err error) {
	var out, log strings.Builder
	err = c(t.Context(), cli.Env{Args: strings.Fields(line), Stdout: &out, Stderr: &log})
	return out.String(), log.String(), err
}

// Run requires the command to succeed, and returns what it printed.
func (c Command) Run(t *testing.T, line string) string {
	t.Helper()
	stdout, _, err := c.Try(t, line)
	require.NoError(t, err, line)
	return stdout
}

// Refuses requires each line to fail, with an error that contains the text given for it.
func (c Command) Refuses(t *testing.T, messages map[string]string) {
	t.Helper()
	for line, message := range messages {
		_, _, err := c.Try(t, line)
		require.ErrorContains(t, err, message, line)
	}
}

// Read returns the content of a file.
func Read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return data
}

// Results returns the results.json of a folder.
func Results(t *testing.T, folder string) (results map[string]float64) {
	t.Helper()
	require.NoError(t, json.Unmarshal(Read(t, folder, "results.json"), &results))
	return results
}

// Digits loads a part of the embedded sample: 640 training and 100 test images.
func Digits(context.Context, ...datasets.Option) (*datasets.Data, error) {
	data, err := datasets.Sample()
	if err != nil {
		return nil, err
	}
	return &datasets.Data{Name: data.Name, Train: data.Train.Head(640), Test: data.Test.Head(100)}, nil
}

// SmallAPCN returns the configuration of a two-level model that trains in moments.
func SmallAPCN(input prep.Spec) apcn.Config {
	c := apcn.Paper(input)
	c.Network.Levels = []build.Level{{Steps: 2, Size: 14, Units: 16}, {Steps: 2, Size: 7, Units: 8}}
	c.Network.Decoder, c.Network.Hyper.Hidden, c.Network.Hyper.Bottleneck = []int{32}, []int{16}, 8
	return c
}

// Workspace moves the test to a new folder with the digit seven.png, the text file notes.txt and
// four untrained models: apcn.safetensors, apcn-classifier.safetensors, sblwta.safetensors and sblwta.sbl.
func Workspace(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	data, err := datasets.Sample()
	require.NoError(t, err)
	require.NoError(t, viz.SavePNG("seven.png", data.Test.Image(0)))
	require.NoError(t, os.WriteFile("notes.txt", []byte("neither an image nor a model"), 0o600))

	for name, classes := range map[string][]string{"apcn": nil, "apcn-classifier": data.Test.Classes()} {
		c := SmallAPCN(data.Test.Prep())
		c.Classes = classes
		model, err := apcn.New(c)
		require.NoError(t, err)
		require.NoError(t, model.Save(name+".safetensors"))
	}
	model, err := sblwta.New(sblwta.Paper(data.Test.Prep(), data.Test.Classes(), nil))
	require.NoError(t, err)
	require.NoError(t, model.Save("sblwta.safetensors"))
	file, err := model.Pack()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("sblwta.sbl", file, 0o600))
}
