package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/x/apcn/examples/internal/clitest"
)

func TestQuickstartRunsTwice(t *testing.T) {
	t.Chdir(t.TempDir())
	const flags, folder = "-epochs 1 -validation 0.8", "out/quickstart_epochs-1_validation-0.8"
	clitest.Command(quickstart).Run(t, flags)
	first := clitest.Results(t, folder)
	clitest.Command(quickstart).Run(t, flags)
	second := clitest.Results(t, folder)
	for _, key := range []string{"test_mse", "test_error", "weights", "bytes"} {
		assert.Positive(t, first[key], key)
		assert.InDelta(t, first[key], second[key], 0, key)
	}
	assert.LessOrEqual(t, first["bytes"], float64(maxBytes))
	assert.Positive(t, second["resumed_from_step"])
	for _, name := range []string{"report.html", "model.safetensors", "model.sbl"} {
		assert.FileExists(t, folder+"/"+name)
	}
}
