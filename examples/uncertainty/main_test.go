package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/examples/internal/clitest"
	"github.com/x/apcn/sblwta"
)

func TestUncertainty(t *testing.T) {
	clitest.Workspace(t)
	data, err := clitest.Digits(t.Context())
	require.NoError(t, err)
	model, err := sblwta.Open("sblwta.safetensors")
	require.NoError(t, err)
	wrong, err := model.Evaluate(t.Context(), data.Test)
	require.NoError(t, err)

	// Nothing can tell a set from itself.
	command := clitest.Command(experiment{clitest.Digits, clitest.Digits}.run)
	table := command.Run(t, "-load sblwta.safetensors -draws 3 -out figures")
	assert.Regexp(t, fmt.Sprintf(`\| Packed network \| %.2f%% \| [\d.]+%% \| 0\.500 \| – \|\n`, wrong), table)
	assert.Regexp(t, `\| Mean of 3 draws \| [\d.]+% \| [\d.]+% \| 0\.500 \| 0\.500 \|\n`, table)
	assert.FileExists(t, "figures/roc.png")

	other, err := sblwta.New(sblwta.Paper(data.Test.Prep(), []string{"cat", "dog"}, nil))
	require.NoError(t, err)
	require.NoError(t, other.Save("pets.safetensors"))
	command.Refuses(t, map[string]string{
		"":                                  "want -load",
		"-load sblwta.sbl":                  "holds no SB-LWTA posterior",
		"-load apcn.safetensors":            "holds no SB-LWTA posterior",
		"-load pets.safetensors":            `classes ["cat" "dog"]`,
		"-load sblwta.safetensors -draws 0": "draws is 0",
	})
}
