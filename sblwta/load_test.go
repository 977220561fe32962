package sblwta_test

import (
	"bytes"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn/internal/model/modeltest"
	"github.com/x/apcn/internal/tensorfile"
	"github.com/x/apcn/sblwta"
)

// fixture returns the parts of a file in testdata.
func fixture(tb testing.TB, name string) ([]tensorfile.Tensor, map[string]string) {
	tb.Helper()
	file, err := tensorfile.Open("testdata/" + name + ".safetensors")
	require.NoError(tb, err)
	tensors, err := file.Tensors()
	require.NoError(tb, err)
	return tensors, file.Meta
}

// load reads a file of the given parts, with a checksum that is right.
func load(tensors []tensorfile.Tensor, meta map[string]string) (*sblwta.Model, error) {
	var file bytes.Buffer
	if err := tensorfile.Write(&file, tensors, meta); err != nil {
		return nil, err
	}
	return sblwta.Load(file.Bytes())
}

func TestParametersThatTrainingCannotHaveLeft(t *testing.T) {
	for _, c := range []struct {
		name   string
		values []float32
		want   string
	}{
		{"0/open", []float32{0, 0, 0}, "0/open is [0 0 0]"},
		{"0/open", []float32{1, -1, 0.5}, "0/open is [1 -1 0.5]"},
		{"2/open", []float32{1, 0, 1}, "2/open is [1 0 1]"},
		{"1/log_step", []float32{100}, "the step is +Inf"},
		{"1/log_step", []float32{-40}, "too large for the layer's precision"},
		{"1/log_step", []float32{-100}, "1/log_step is -100"},
		{"1/mean", []float32{1e30}, "too large for the layer's precision"},
	} {
		tensors, meta := fixture(t, "v1-gridded")
		copy(tensors[slices.IndexFunc(tensors, func(x tensorfile.Tensor) bool { return x.Name == c.name })].Data, c.values)
		_, err := load(tensors, meta)
		require.ErrorContains(t, err, c.want)
	}
}

// A model that loads, whatever its configuration, can be packed within its budget and be trained without a panic.
func FuzzLoad(f *testing.F) {
	names := []string{"v1", "v1-gridded"}
	for i, name := range names {
		_, meta := fixture(f, name)
		config := meta["config"]
		f.Add(uint8(i), config)
		for _, at := range regexp.MustCompile(`:[\d.]+|\[\d+`).FindAllStringIndex(config, -1) {
			for _, number := range []string{"0", "-1", "1000000000"} {
				f.Add(uint8(i), config[:at[0]+1]+number+config[at[1]:])
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, config string) {
		tensors, meta := fixture(t, names[which%2])
		meta["config"] = config
		m, err := load(tensors, meta)
		if err != nil {
			return
		}
		if budget := m.Config().MaxBytes; budget > 0 {
			require.LessOrEqual(t, len(pack(t, m)), budget)
		}
		_, _ = m.Fit(t.Context(), modeltest.Bars(t, 3), modeltest.Options(2, 3)) // the data may not suit it
	})
}
