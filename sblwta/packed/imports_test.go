package packed

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoGorgoniaIsLinked(t *testing.T) {
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps").Output()
	require.NoError(t, err)
	assert.Contains(t, string(imports), "apcn/internal/kernel")
	assert.NotContains(t, string(imports), "gorgonia")
}
