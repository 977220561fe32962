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
	packed, err := spec.AppendBinary([]byte{9})
	require.NoError(t, err)
	assert.Equal(t, []byte{9, 44, 1, 28, 0, 0x21}, packed)

	var fromText, fromBytes Spec
	require.NoError(t, json.Unmarshal(text, &fromText))
	require.NoError(t, fromBytes.UnmarshalBinary(packed[1:]))
	assert.Equal(t, spec, fromText)
	assert.Equal(t, spec, fromBytes)
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"kind":"sketch"}`), &fromText), `unknown kind "sketch"`)
	assert.ErrorContains(t, fromBytes.UnmarshalBinary(packed), "takes 5 bytes, got 6")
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
		_, err := spec.AppendBinary(nil)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add([]byte{28, 0, 28, 0, 0x11})
	f.Add([]byte{0xff, 0xff, 0, 0, 0xf3})
	f.Fuzz(func(t *testing.T, b []byte) {
		var spec Spec
		if spec.UnmarshalBinary(b) == nil {
			again, err := spec.AppendBinary(nil)
			require.NoError(t, err)
			require.Equal(t, b, again)
		}
	})
}
