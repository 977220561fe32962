package prep

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSavedForms(t *testing.T) {
	spec := Spec{Shape{300, 28, 1}, Strokes}
	text, err := json.Marshal(spec)
	require.NoError(t, err)
	assert.JSONEq(t, `{"shape":{"height":300,"width":28,"channels":1},"kind":"strokes"}`, string(text))

	var fromText Spec
	require.NoError(t, json.Unmarshal(text, &fromText))
	assert.Equal(t, spec, fromText)
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"kind":"sketch"}`), &fromText), `unknown kind "sketch"`)
}

func TestValidate(t *testing.T) {
	for want, spec := range map[string]Spec{
		"(0, 0, 0): height and width":     {},
		"(16385, 1, 1): height and width": {Shape: Shape{MaxSide + 1, 1, 1}},
		"channels must be 1 or 3":         {Shape: Shape{8, 8, 4}},
		"kind ink is grey":                {Shape{8, 8, 3}, Ink},
		"unknown kind 4":                  {Shape{8, 8, 1}, 4},
	} {
		assert.ErrorContains(t, spec.Validate(), want)
	}
}
