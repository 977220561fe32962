package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	require.NoError(t, WriteBytes(path, []byte("old")))
	require.ErrorIs(t, Write(path, func(w io.Writer) error {
		_, _ = w.Write([]byte("half"))
		return io.ErrShortWrite
	}), io.ErrShortWrite)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(data))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestCleanRemovesOnlyTemporaryFiles(t *testing.T) {
	dir := t.TempDir()
	kept := []string{"m[1]", "m[1].backup", "m[1]2", "other" + tempMark + "A"}
	for _, name := range append(kept, "m[1]"+tempMark+"A") {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o666))
	}
	require.NoError(t, Clean(filepath.Join(dir, "m[1]")))
	assert.NoFileExists(t, filepath.Join(dir, "m[1]"+tempMark+"A"))
	for _, name := range kept {
		assert.FileExists(t, filepath.Join(dir, name))
	}
}

func TestCleanDirRemovesWhatAKilledWriteLeft(t *testing.T) {
	dir := t.TempDir()
	var temp string
	require.NoError(t, Write(filepath.Join(dir, "notes"+tempMark+"draft"), func(w io.Writer) error {
		temp = w.(*os.File).Name()
		return nil
	}))
	require.NoError(t, os.WriteFile(temp, nil, 0o666))
	require.NoError(t, CleanDir(dir))
	assert.NoFileExists(t, temp)
	assert.FileExists(t, filepath.Join(dir, "notes"+tempMark+"draft"))
}
