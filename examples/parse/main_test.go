package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/examples/internal/clitest"
	"github.com/x/apcn/glimpse"
)

func TestParse(t *testing.T) {
	clitest.Workspace(t)
	command := clitest.Command(parse)
	_, stderr, err := command.Try(t, "-load apcn.safetensors notes.txt seven.png")
	require.EqualError(t, err, "1 of 2 files failed")
	assert.Contains(t, stderr, "notes.txt")
	var tree glimpse.Tree
	require.NoError(t, json.Unmarshal(clitest.Read(t, "out/parse/seven.json"), &tree))
	assert.Len(t, tree.Glimpses(), 4)
	assert.FileExists(t, "out/parse/seven.png")

	command.Run(t, "-out shipped seven.png")
	require.NoError(t, json.Unmarshal(clitest.Read(t, "shipped/seven.json"), &tree))
	assert.Len(t, tree.Glimpses(), 9)

	command.Refuses(t, map[string]string{"-load sblwta.sbl seven.png": "use it with classify"})
}

func TestNoFileIsReplaced(t *testing.T) {
	clitest.Workspace(t)
	input := clitest.Read(t, "seven.png")
	assert.Equal(t, "seven.png\tseven-2.json\tseven-2.png\nseven.png\tseven-3.json\tseven-3.png\n",
		clitest.Command(parse).Run(t, "-load apcn.safetensors -out . seven.png seven.png"))
	assert.Equal(t, input, clitest.Read(t, "seven.png"))
}
