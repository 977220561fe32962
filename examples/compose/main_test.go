package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/examples/internal/clitest"
)

func TestComposeLearns(t *testing.T) {
	var before, after float64
	_, err := fmt.Sscanf(clitest.Command(compose).Run(t, "-epochs 20"),
		"test error before training: %f%%\ntest error after training: %f%%\n", &before, &after)
	require.NoError(t, err)
	assert.Greater(t, before, 75.0)
	assert.Less(t, after, 35.0)
}
