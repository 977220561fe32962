package board

import (
	"encoding/hex"
	"image"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/internal/model/boardtest"
)

// The bytes are those that TensorBoard's RecordWriter gives for the same event.
func TestRecord(t *testing.T) {
	assert.Equal(t, "1b000000000000001a0d9e13090000400065cdcd4110ac022a0d0a0b0a046c6f7373150000803eddbf5ca8",
		hex.EncodeToString(record(event(time.Unix(1e9, 5e8), 300, scalar("loss", 0.25)))))
}

func TestLaterFilesSortLast(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	var names []string
	for range 3 {
		l, err := Open(dir, 0)
		require.NoError(t, err)
		require.NoError(t, l.Close())
		names = append(names, l.file.Name())
	}
	assert.IsIncreasing(t, names)
}

func TestMistakesCostNoPoints(t *testing.T) {
	_, err := Open("board.go", 0)
	require.ErrorContains(t, err, "board.go")
	_, err = Open(t.TempDir(), -1)
	require.ErrorContains(t, err, "the step is -1")

	l, err := Open(t.TempDir(), 0)
	require.NoError(t, err)
	require.ErrorContains(t, l.Scalar("", 0, 1), `the tag is ""`)
	require.ErrorContains(t, l.Scalar("\xff", 0, 1), "UTF-8")
	require.ErrorContains(t, l.Scalar("x", -1, 1), "the step -1")
	require.ErrorContains(t, l.Picture("x", 0, (*image.Gray)(nil)), "is nil")
	require.ErrorContains(t, l.Picture("x", 0, &image.Gray{}), "invalid image size")
	require.NoError(t, l.Scalar("x", 0, 1))
	require.NoError(t, l.Close())
	require.ErrorIs(t, l.Scalar("x", 1, 1), os.ErrClosed)
}

func TestTensorBoardReadsAKilledAndContinuedLog(t *testing.T) {
	dir := t.TempDir()
	first, err := Open(dir, 0)
	require.NoError(t, err)
	require.NoError(t, first.Picture("größe/<b>", 1, image.NewGray(image.Rect(1, 1, 4, 3))))
	for step := range 5 {
		require.NoError(t, first.Scalar("loss", step, float64(step)))
	}
	info, err := first.file.Stat()
	require.NoError(t, err)
	require.NoError(t, first.Close())
	require.NoError(t, os.Truncate(first.file.Name(), info.Size()-5))
	assert.Equal(t, [][2]float64{{0, 0}, {1, 1}, {2, 2}, {3, 3}}, boardtest.Read(t, dir).Scalars["loss"])

	second, err := Open(dir, 2)
	require.NoError(t, err)
	require.NoError(t, second.Scalar("loss", 2, -0.5))
	require.NoError(t, second.Close())
	assert.Equal(t, boardtest.Run{
		Scalars:  map[string][][2]float64{"loss": {{0, 0}, {1, 1}, {2, -0.5}}},
		Pictures: map[string][][3]int{"größe/<b>": {{1, 3, 2}}},
	}, boardtest.Read(t, dir))
}
