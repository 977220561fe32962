package experiment

import (
	"context"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/examples/internal/cli"
	"github.com/x/apcn/examples/internal/clitest"
	"github.com/x/apcn/train"
)

// idle returns an experiment that trains nothing, and calls during while it holds its folder.
func idle(during func()) clitest.Command {
	return func(ctx context.Context, env cli.Env) error {
		r := New(env, "idle", "Does nothing.")
		recipe := Presets(r, map[string]train.Options{"paper": {Epochs: 5, Validation: 0.1}})
		if err := r.Read(); err != nil {
			return err
		}
		if err := r.Prepare(ctx, Sample, recipe.Value()); err != nil {
			return err
		}
		if err := r.Claim(); err != nil {
			return err
		}
		defer r.Release()
		during()
		return r.Finish(&Report{})
	}
}

var command = idle(func() {})

func TestDefaultFolder(t *testing.T) {
	clitest.Workspace(t)
	for flags, folder := range map[string]string{
		"": `idle`,
		"-epochs 5 -seed 1 -validation 0.1 -preset paper -data elsewhere": `idle`,
		"-checkpoint 1m -tensorboard":                                     `idle`,
		"-freeze level*/state,0 -freeze 0":                                `idle_freeze-0,level-state`,
		"-epochs 6":                                                       `idle_epochs-6`,
		"-validation 0 -seed 2":                                           `idle_seed-2_validation-0`,
		"-load sblwta.sbl -epochs 0":                                      `idle_epochs-0_load-[0-9a-f]{8}`,
	} {
		assert.Regexp(t, `out.`+folder+`.report\.html`, command.Run(t, flags))
	}
	assert.NotEqual(t, command.Run(t, "-load sblwta.sbl"), command.Run(t, "-load apcn.safetensors"))
}

func TestAnotherRunIsNeverOverwritten(t *testing.T) {
	clitest.Workspace(t)
	command.Run(t, "-out used")
	command.Run(t, "-out used")
	results := clitest.Read(t, "used/results.json")
	require.NoError(t, os.Mkdir("foreign", 0o750))
	require.NoError(t, os.WriteFile("foreign/model.sbl", nil, 0o600))
	command.Refuses(t, map[string]string{
		"-out used -seed 2":                    `another run (idle), and this is "idle -seed=2"`,
		"-out used -load sblwta.sbl -epochs 0": "another run",
		"-out foreign":                         "holds model.sbl",
		"-out notes.txt":                       "-out: ",
	})
	assert.Equal(t, results, clitest.Read(t, "used/results.json"))
	idle(func() { command.Refuses(t, map[string]string{"-out busy": "another run is using busy"}) }).Run(t, "-out busy")
}

func TestBadFlags(t *testing.T) {
	clitest.Workspace(t)
	command.Refuses(t, map[string]string{
		"-epoch 3":        "not defined: -epoch",
		"-epochs 3 5":     `unexpected argument "5"`,
		"-epochs 0":       "unless there is a model in -load",
		"-epochs -1":      "-epochs is -1",
		"-validation 1":   "-validation is 1",
		"-validation NaN": "-validation is NaN",
		"-checkpoint 0":   "-checkpoint is 0s",
		"-preset fast":    "want paper",
		"-load missing":   "missing",
		"-load notes.txt": "notes.txt: not an .sbl file",
	})
	assert.NoDirExists(t, "out")

	stdout, _, err := command.Try(t, "-help")
	require.ErrorIs(t, err, flag.ErrHelp)
	assert.Contains(t, stdout, "-preset paper")
}
