package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/examples/internal/clitest"
)

func TestClassify(t *testing.T) {
	clitest.Workspace(t)
	command := clitest.Command(classify)
	for _, model := range []string{"sblwta.sbl", "sblwta.safetensors", "apcn-classifier.safetensors"} {
		assert.Regexp(t, `^seven\.png\t\d\t[01]\.\d{4}\n$`, command.Run(t, "-load "+model+" seven.png"))
	}

	assert.Regexp(t, `^seven\.png\t7\t`, command.Run(t, "seven.png"), "the shipped model")

	stdout, stderr, err := command.Try(t, "-load sblwta.sbl notes.txt missing.png seven.png")
	require.EqualError(t, err, "2 of 3 files failed")
	assert.Equal(t, command.Run(t, "-load sblwta.sbl seven.png"), stdout)
	assert.Regexp(t, `notes\.txt.*\n.*missing\.png`, stderr)

	command.Refuses(t, map[string]string{
		"-load apcn.safetensors seven.png":   "knows no classes",
		"-load sblwta.sbl":                   "at least one file",
		"-load sblwta.sbl seven.png -load x": "flags come first",
	})
}
