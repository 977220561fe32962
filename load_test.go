package apcn_test

import (
	"bytes"
	"encoding/json"
	"image"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/x/apcn"
	build "github.com/x/apcn/apcn"
	"github.com/x/apcn/internal/tensorfile"
)

// forge returns a file, with a valid checksum, that holds a model's weights under another configuration.
func forge(t *testing.T, m *apcn.Model, config string) []byte {
	t.Helper()
	var tensors []tensorfile.Tensor
	for _, p := range m.Params().Params() {
		tensors = append(tensors, tensorfile.Tensor(p))
	}
	var file bytes.Buffer
	require.NoError(t, tensorfile.Write(&file, tensors, map[string]string{"format": "apcn", "version": "1", "config": config}))
	return file.Bytes()
}

func marshal(t testing.TB, c apcn.Config) string {
	t.Helper()
	text, err := json.Marshal(c)
	require.NoError(t, err)
	return string(text)
}

func TestHugeClaimsAreRefusedBeforeTheyAreAllocated(t *testing.T) {
	const huge = 1 << 29
	learned := canvas()
	learned.Network.Policy = build.Learned
	for _, c := range []struct {
		saved  apcn.Config
		change func(c *apcn.Config)
		want   string
	}{
		{canvas(), func(c *apcn.Config) { c.Network.Canvas.Margin = 1 << 15 }, "but this use needs"},
		{canvas(), func(c *apcn.Config) { c.Network.Canvas.Margin = huge }, "Canvas.Margin is 536870912"},
		{canvas(), func(c *apcn.Config) { c.Input.Shape.Height, c.Input.Shape.Width = 1<<14, 1<<14 }, "but this use needs"},
		{canvas(), func(c *apcn.Config) {
			c.Input.Shape.Height, c.Input.Shape.Width = 1<<14, 1<<14
			c.Network.Levels[0].Size, c.Network.Levels[1].Size = 1<<14, 1<<14
		}, "but this use needs"},
		{learned, func(c *apcn.Config) { c.Network.Canvas.Part = []int{huge} }, "but this use needs"},
		{learned, func(c *apcn.Config) { c.Network.Canvas.Whole = []int{huge} }, "but this use needs"},
		{foveated(), func(c *apcn.Config) { c.Network.Scales[1] = 1 << 63 }, "Scales that divide"},
		{foveated(), func(c *apcn.Config) { c.Network.Scales[1] = 1e300 }, "want positive numbers"},
		{foveated(), func(c *apcn.Config) { c.Network.Scales = slices.Repeat([]float64{2}, 1000) }, "but this use needs"},
		{foveated(), func(c *apcn.Config) { c.Network.Encoder[0] = huge }, "but this use needs"},
		{foveated(), func(c *apcn.Config) { c.Network.Encoder = slices.Repeat([]int{3}, 1000) }, "Encoder is [3 3"},
	} {
		m := newModel(t, c.saved)
		claim := m.Config()
		c.change(&claim)
		file := forge(t, m, marshal(t, claim))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := apcn.Load(file)
		runtime.ReadMemStats(&after)
		require.ErrorContains(t, err, c.want)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20), "bytes allocated before the error %.200v", err)
	}
}

// loadOrRefuse requires that Load refuses a model's weights under a configuration, or returns a model that parses.
func loadOrRefuse(t *testing.T, weights *apcn.Model, config string) {
	t.Helper()
	m, err := apcn.Load(forge(t, weights, config))
	if err == nil && m.Config().Input.Shape.Size() <= 1<<12 { // some weights suit images of any size
		_, err = m.Parse(image.NewGray(image.Rect(0, 0, 10, 8)))
		require.NoError(t, err, config)
	}
}

func TestEachNumberOfASavedConfigMayBeWrong(t *testing.T) {
	long(t)
	for _, c := range []apcn.Config{foveated(), sparse(1)} {
		m, config := newModel(t, c), marshal(t, c)
		for _, at := range regexp.MustCompile(`[\d.]+`).FindAllStringIndex(config, -1) {
			for _, number := range []string{"-1", "0", "9223372036854775807"} {
				loadOrRefuse(t, m, config[:at[0]]+number+config[at[1]:])
			}
		}
	}
}

// FuzzLoad changes the configuration of a file. Run it with -fuzzminimizetime 1x, or shrinking one input takes a minute.
func FuzzLoad(f *testing.F) {
	var models []*apcn.Model
	for i, c := range []apcn.Config{tiny(), tiny().RandomBaseline(), foveated(), classifying(halting()), canvas().OneLevel(), sparse(1)} {
		models = append(models, newModel(f, c))
		f.Add(uint8(i), marshal(f, c))
	}
	f.Fuzz(func(t *testing.T, which uint8, config string) {
		loadOrRefuse(t, models[int(which)%len(models)], strings.ToValidUTF8(config, ""))
	})
}
