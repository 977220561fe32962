package bench

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLookupResizes(t *testing.T) {
	w, err := Lookup("lenet300:batch=7,side=5,channels=3,widths=22x6")
	require.NoError(t, err)
	r, err := w.Start()
	require.NoError(t, err)
	assert.EqualValues(t, []int{7, 5, 5, 3}, r.Images.Node.Shape())
	for name, shape := range map[string][]int{"0/mean": {75, 22}, "1/mean": {22, 6}, "2/mean": {6, 10}} {
		p, _ := r.Store.Lookup(name)
		assert.Equal(t, shape, p.Shape, name)
	}
}

func TestLookupNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"lenet":                  `no workload "lenet", only apcn2-mnist,`,
		"apcn2-mnist:channels=3": `no size "channels", only batch, low, macro, side`,
		"parse-1:low=8":          `no size "low", only batch, side`,
		"best-mnist:macro=2":     `no size "macro", only batch, side`,
		"lenet5:batch=0":         `batch is "0"`,
		"lenet5:widths=20x50":    "want 3 numbers",
		"lenet300:widths=301x10": `widths holds "301"`,
	} {
		_, err := Lookup(text)
		assert.ErrorContains(t, err, want, text)
	}
}
