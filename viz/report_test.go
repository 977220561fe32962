package viz

import (
	"bytes"
	"encoding/base64"
	"html"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReportKeepsNamesAsText(t *testing.T) {
	const name = `"><script>alert(1)</script>`
	var page strings.Builder
	require.NoError(t, Report{
		Title: name, Summary: name,
		Tables:  []Table{{Title: name, Caption: name, Header: []string{name}, Rows: [][]string{{name}}}},
		Figures: []Figure{{Title: name, Caption: name, Image: solid(1, 1, sky).render()}},
	}.WriteHTML(&page))
	assert.NotContains(t, page.String(), "<script")
	assert.Equal(t, 10, strings.Count(page.String(), html.EscapeString(name)))
}

func TestReportHoldsItsPictures(t *testing.T) {
	movie, err := Animate(oneFrame())
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "new", "report.html")
	require.NoError(t, Report{Figures: []Figure{{Image: solid(30, 2, sky).render()}, {Image: movie}}}.Save(path))
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.NotRegexp(t, `href=|url\(|@import|src="[^d]`, string(page))
	assert.Contains(t, string(page), "min-width: 20px")

	picture := func(format string) *bytes.Reader {
		match := regexp.MustCompile(`src="data:image/` + format + `;base64,([^"]*)"`).FindSubmatch(page)
		require.NotNil(t, match, format)
		data, err := base64.StdEncoding.DecodeString(html.UnescapeString(string(match[1])))
		require.NoError(t, err)
		return bytes.NewReader(data)
	}
	still, err := png.Decode(picture("png"))
	require.NoError(t, err)
	assert.Equal(t, sky, still.At(29, 1))
	moving, err := gif.DecodeAll(picture("gif"))
	require.NoError(t, err)
	assert.Len(t, moving.Image, 2)
}

func TestSavedPicturesReadBack(t *testing.T) {
	movie, err := Animate(oneFrame())
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "picture")
	for want, write := range map[string]func() error{
		"png": func() error { return SavePNG(path, movie) },
		"gif": func() error { return SaveGIF(path, movie) },
	} {
		require.NoError(t, write())
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		img, format, err := image.Decode(bytes.NewReader(data))
		require.NoError(t, err)
		assert.Equal(t, want, format)
		assert.Equal(t, movie.Bounds(), img.Bounds())
		assert.Equal(t, paper, color.RGBAModel.Convert(img.At(0, 0)))
	}
}

func TestFailedSaveKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	ragged := Table{Header: []string{"a", "b"}, Rows: [][]string{{"1"}}}

	require.ErrorContains(t, Report{Tables: []Table{ragged}}.Save(path), "Tables[0].Rows[0] has length 1, but there are 2 columns")
	require.ErrorContains(t, Report{Figures: []Figure{{Title: "Loss"}}}.Save(path), `Figures[0] "Loss": the image is nil`)
	require.ErrorContains(t, SavePNG(path, (*image.RGBA)(nil)), "the image is nil")
	require.ErrorContains(t, SavePNG(path, &Animation{}), "the image is nil")
	require.ErrorContains(t, SaveGIF(path, nil), "is nil")
	require.ErrorContains(t, Report{}.Save(filepath.Join(path, "inside")), path)

	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(data))
}
