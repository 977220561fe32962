package datasets

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// bar returns a white PNG with a black bar whose corner is at (x, y).
func bar(t testing.TB, side, x, y int) []byte {
	img := image.NewGray(image.Rect(0, 0, side, side))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(x, y, x+5, y+40), image.Black, image.Point{}, draw.Src)
	var out bytes.Buffer
	require.NoError(t, png.Encode(&out, img))
	return out.Bytes()
}

// alphabet has five drawings of each character.
func alphabet(t testing.TB, path string, characters int) tree {
	files := tree{}
	for c := range characters {
		for d := range 5 {
			files[fmt.Sprintf("%s/character%02d/%d.png", path, c+1, d)] = bar(t, 105, 10*c+5, 10*d+5)
		}
	}
	return files
}

func TestOmniglotLayouts(t *testing.T) {
	background, evaluation := alphabet(t, "images_background/Greek", 7), alphabet(t, "images_evaluation/Angelic", 2)
	want, err := Omniglot(t.Context(), Dir(background.with(evaluation).under("omniglot/").write(t)))
	require.NoError(t, err)
	assert.Equal(t, []int{6 * 2, 6 * 3, 3 * 5}, []int{want.Train.Len(), want.Test.Len(), want.Transfer.Len()})
	assert.Equal(t, want.Train.Classes(), want.Test.Classes())
	assert.Equal(t, []string{"Angelic/character02", "Greek/character06", "Greek/character07"}, want.Transfer.Classes())

	original, err := png.Decode(bytes.NewReader(background["images_background/Greek/character01/2.png"]))
	require.NoError(t, err)
	assert.Equal(t, must(t)(FromImages(omniglotSpec, []image.Image{original}, nil, nil)).pixels, want.Test.bytes(3))

	cluttered := background.with(tree{
		"images_background/.DS_Store":                          {1},
		"images_background/Greek/character01/._0.png":          {1},
		"images_background/Greek/character01/Thumbs.db":        {1},
		"__MACOSX/images_background/Greek/character01/._0.png": {1},
	})
	backslashed := evaluation.renamed(func(name string) string { return strings.ReplaceAll(name, "/", `\`) })
	for name, files := range map[string]tree{
		"zips": {
			"omniglot/images_background.zip": cluttered.with(tree{"../../x/y.png": {1}}).zipped(t),
			"omniglot/images_evaluation.zip": backslashed.zipped(t),
		},
		"torchvision": cluttered.with(evaluation).under("omniglot-py/"),
		"one of each": cluttered.under("images_background/").with(tree{"images_evaluation.zip": evaluation.zipped(t)}),
	} {
		got, err := Omniglot(t.Context(), Dir(files.write(t)))
		require.NoError(t, err, name)
		assert.Equal(t, fingerprints(want), fingerprints(got), name)
	}
}

func damagedOmniglot(t testing.TB) map[string][]byte {
	good := alphabet(t, "Greek", 2)
	with := func(content []byte) []byte { return good.with(tree{"Greek/character01/0.png": content}).zipped(t) }
	return map[string][]byte{
		"not a zip archive":            errorPage,
		"zip: the file is cut short":   good.zipped(t)[:500],
		"holds no files":               tree{"README": {1}}.zipped(t),
		"0.png: the file is cut short": with(bar(t, 105, 5, 5)[:70]),
		"0.png: the image is 28×28":    with(bar(t, 28, 5, 5)),
		"larger than the limit":        with(make([]byte, 2*maxDrawingBytes)),
		"there twice":                  good.with(good.under("copy/")).zipped(t),
		"has only 1 drawings":          good.with(tree{"Greek/character03/0.png": {1}}).zipped(t),
	}
}

func TestDamagedOmniglot(t *testing.T) {
	other := alphabet(t, "Angelic", 2).zipped(t)
	for want, content := range damagedOmniglot(t) {
		_, err := Omniglot(t.Context(), Dir(tree{"images_background.zip": content, "images_evaluation.zip": other}.write(t)))
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "images_background.zip")
	}
}

func FuzzOmniglot(f *testing.F) {
	f.Add(alphabet(f, "Greek", 2).zipped(f))
	for _, content := range damagedOmniglot(f) {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		drawings, err := zipDrawings("fuzz.zip", content)
		if err != nil {
			return
		}
		if data, err := splitOmniglot(t.Context(), drawings); err == nil {
			require.Len(t, drawings, data.Train.Len()+data.Test.Len()+data.Transfer.Len())
		}
	})
}
