package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/x/apcn/examples/internal/clitest"
)

func TestExport(t *testing.T) {
	clitest.Workspace(t)
	command := clitest.Command(export)
	assert.Regexp(t, `^sblwta\.onnx: \d+ bytes, from images \(28, 28, 1\) to the logits of 10 classes\n$`, command.Run(t, "-load sblwta.sbl"))
	assert.Contains(t, string(clitest.Read(t, "sblwta.onnx")), `"kind":"ink"`)
	command.Run(t, "-load sblwta.safetensors -out new/posterior.onnx")
	assert.Equal(t, clitest.Read(t, "sblwta.onnx"), clitest.Read(t, "new", "posterior.onnx"))

	command.Refuses(t, map[string]string{
		"":                                   "want -load",
		"-load missing.sbl":                  "missing.sbl",
		"-load notes.txt":                    "not an .sbl file",
		"-load apcn-classifier.safetensors":  "holds an APCN",
		"-load sblwta.sbl -out ./sblwta.sbl": "would replace the model",
	})
}
