package main

import (
	"fmt"
	"image"
	"image/color"
	"strings"
	"testing"

	"github.com/kovidgoyal/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/datasets"
	"github.com/x/apcn/examples/internal/clitest"
	"github.com/x/apcn/prep"
	"github.com/x/apcn/sblwta"
	"github.com/x/apcn/sblwta/packed"
	"github.com/x/apcn/viz"
)

var command = clitest.Command(trainFolder)

// saveDigits saves as many of each digit as counts says, dark on light and of mixed sizes.
func saveDigits(t *testing.T, dir string, counts map[int]int) {
	data, err := datasets.Sample()
	require.NoError(t, err)
	for i := range data.Train.Len() {
		if digit := data.Train.Label(i); counts[digit] > 0 {
			counts[digit]--
			img := imaging.Invert(imaging.Resize(data.Train.Image(i), 30+i%20, 30+i%20, imaging.Linear))
			require.NoError(t, viz.SavePNG(fmt.Sprintf("%s/digit-%d/%d.png", dir, digit, i), img))
		}
	}
}

func TestClassifyUnevenClassesThenFineTune(t *testing.T) {
	t.Chdir(t.TempDir())
	saveDigits(t, "digits", map[int]int{0: 100, 1: 100, 7: 12})
	printed := command.Run(t, "-epochs 8 digits -out first")
	assert.Regexp(t, `digit-7 +10 +2 +0\.0%`, printed)
	assert.Regexp(t, `Preprocessing +ink`, printed)
	assert.Regexp(t, `\n +0 +5 × 5 convolution`, printed, "layers count as -freeze does")
	first := clitest.Results(t, "first")
	assert.Less(t, first["test_error"], 10.0)
	assert.Contains(t, string(clitest.Read(t, "first", "report.html")), "Errors by class")

	command.Run(t, "-epochs 8 -out first digits")
	assert.Positive(t, clitest.Results(t, "first")["resumed_from_step"])
	assert.Regexp(t, `train-folder_epochs-0_load-\w{8}_data-\w{8}.report`, command.Run(t, "-load first/model.sbl -epochs 0 -kind ink digits"),
		"what the model decides is not in the folder's name")
	command.Run(t, "-load first/model.sbl -epochs 0 -seed 5 -out again digits")
	assert.InDelta(t, first["test_error"], clitest.Results(t, "again")["test_error"], 0)

	saveDigits(t, "more", map[int]int{1: 10, 7: 30})
	assert.Regexp(t, `digit-0 +0 +0 +not tested`, command.Run(t, "-load first/model.safetensors -epochs 1 -out tuned more"))
	tuned, err := packed.Open("tuned/model.sbl")
	require.NoError(t, err)
	assert.Equal(t, []string{"digit-0", "digit-1", "digit-7"}, tuned.Classes())

	saveDigits(t, "single", map[int]int{1: 10})
	saveDigits(t, "few", map[int]int{0: 1, 1: 1})
	command.Refuses(t, map[string]string{
		"":                             "want DIR",
		"digits more":                  `unexpected argument "more"`,
		"absent":                       "absent",
		".":                            "choose an -out outside",
		"single":                       "does not have two classes",
		"few":                          "holds out none of the 2 images",
		"-size big digits":             "want a side",
		"-test 1 digits":               "-test is 1",
		"-epochs 8 -out first more":    "from another run",
		"-load first/model.sbl digits": "is packed",
		"-load first/model.safetensors -size 32 digits":    "has -size 28x28",
		"-load first/model.safetensors -task parse digits": "has -task classify",
	})
}

func TestASizeBudgetAndFineTuningOnOtherClasses(t *testing.T) {
	t.Chdir(t.TempDir())
	saveDigits(t, "old", map[int]int{0: 60, 1: 60})
	command.Run(t, "-epochs 8 -max-bytes 9000 -out first old")
	assert.InDelta(t, 8500, clitest.Results(t, "first")["bytes"], 500)
	command.Run(t, "-load first/model.safetensors -epochs 0 -max-bytes 5000 -out smaller old")
	assert.InDelta(t, 4500, clitest.Results(t, "smaller")["bytes"], 500)

	saveDigits(t, "new", map[int]int{3: 60, 4: 60, 6: 60})
	_, log, err := command.Try(t, "-load first/model.safetensors -freeze 0 -epochs 10 -out tuned new")
	require.NoError(t, err)
	assert.Contains(t, log, "its output layer starts afresh")
	assert.Less(t, clitest.Results(t, "tuned")["test_error"], 20.0, "chance is 67")
	assert.LessOrEqual(t, clitest.Results(t, "tuned")["bytes"], 9000.0)
	first, err := sblwta.Open("first/model.safetensors")
	require.NoError(t, err)
	tuned, err := sblwta.Open("tuned/model.safetensors")
	require.NoError(t, err)
	assert.Equal(t, []string{"digit-3", "digit-4", "digit-6"}, tuned.Config().Classes)
	assert.Equal(t, first.Network().Layers[0], tuned.Network().Layers[0])
	assert.NotEqual(t, first.Network().Layers[1], tuned.Network().Layers[1])

	command.Refuses(t, map[string]string{
		"-max-bytes 20 old":                                   "without any weights",
		"-max-bytes 9000 -task parse old":                     "is for a packed classifier",
		"-freeze 9 -out other old":                            "matches no scope",
		"-load first/model.sbl -epochs 0 -max-bytes 5000 old": "cannot change a packed file",
		"-load first/model.safetensors -epochs 0 new":         "digit-3",
	})
}

func TestParseColourImagesWithoutLabels(t *testing.T) {
	t.Chdir(t.TempDir())
	for i := range 14 {
		img := imaging.Paste(imaging.New(40, 30, color.NRGBA{R: uint8(15 * i), G: 90, A: 255}), imaging.New(12, 12, color.White), image.Pt(2*i, i))
		require.NoError(t, viz.SavePNG(fmt.Sprintf("pictures/%d.png", i), img))
	}
	assert.Contains(t, command.Run(t, "-task parse -size 16x12 -epochs 1 -out first pictures"), "(12, 16, 3)")
	assert.Positive(t, clitest.Results(t, "first")["test_mse"])
	command.Run(t, "-load first/model.safetensors -epochs 2 -out tuned pictures")
	assert.NotEqual(t, clitest.Read(t, "first", "model.safetensors"), clitest.Read(t, "tuned", "model.safetensors"))
}

func TestEveryShapeHasANetworkThatPacks(t *testing.T) {
	for shape := range strings.FieldsSeq("1x1x1 2x50x3 8x8x1 9x9x3 33x100x1 224x224x3") {
		var s prep.Shape
		_, err := fmt.Sscanf(shape, "%dx%dx%d", &s.Height, &s.Width, &s.Channels)
		require.NoError(t, err)
		set, err := datasets.New(prep.Spec{Shape: s}, make([]uint8, 2*s.Size()), []int{0, 1}, nil)
		require.NoError(t, err)
		model, err := sblwta.New(sblwta.Default(set.Prep(), set.Classes(), network(set)))
		require.NoError(t, err, shape)
		_, err = model.Pack()
		require.NoError(t, err, shape)
	}
}
