package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/x/apcn/examples/internal/clitest"
)

func TestPlot(t *testing.T) {
	clitest.Workspace(t)
	command := clitest.Command(plotter(clitest.Digits))
	assert.Regexp(t, fmt.Sprintf(`^sblwta\.sbl\t%d\t\d+\.00\n$`, len(clitest.Read(t, "sblwta.sbl"))), command.Run(t, "sblwta.sbl"))
	assert.FileExists(t, "out/size-curve.png")
	command.Refuses(t, map[string]string{"": "at least one file", "sblwta.sbl notes.txt": "notes.txt: packed: not an .sbl file"})
}
