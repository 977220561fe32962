package datasets

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestMain keeps every test off the network. Those of downloads name their own server.
func TestMain(m *testing.M) {
	if err := os.Setenv("APCN_OFFLINE", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// tree maps slash-separated names to contents.
type tree map[string][]byte

func (files tree) renamed(to func(string) string) tree {
	out := tree{}
	for name, content := range files {
		out[to(name)] = content
	}
	return out
}

func (files tree) under(prefix string) tree {
	return files.renamed(func(name string) string { return prefix + name })
}

func (files tree) with(more tree) tree {
	out := maps.Clone(files)
	maps.Copy(out, more)
	return out
}

// write returns a new folder that holds the files.
func (files tree) write(t testing.TB) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, content, 0o666))
	}
	return dir
}

func (files tree) zipped(t testing.TB) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range files {
		f, err := w.Create(name)
		require.NoError(t, err)
		put(t, f, content)
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

func (files tree) tarred(t testing.TB) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		put(t, w, files[name])
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

func gzipped(t testing.TB, content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	put(t, w, content)
	require.NoError(t, w.Close())
	return out.Bytes()
}

func put(t testing.TB, w io.Writer, content []byte) {
	_, err := w.Write(content)
	require.NoError(t, err)
}

func idx(data []byte, dims ...uint32) []byte {
	out := []byte{0, 0, 8, byte(len(dims))}
	for _, dim := range dims {
		out = binary.BigEndian.AppendUint32(out, dim)
	}
	return append(out, data...)
}

func noise(seed uint64, n int) []byte {
	random, out := rand.New(rand.NewPCG(seed, 0)), make([]byte, n)
	for i := range out {
		out[i] = byte(random.Uint32())
	}
	return out
}

// flipped returns content with one bit of the byte at i changed.
func flipped(content []byte, i int) []byte {
	out := slices.Clone(content)
	out[i] ^= 1
	return out
}

func fingerprints(d *Data) (prints []string) {
	for _, set := range []*Set{d.Train, d.Test, d.Transfer} {
		if set != nil {
			prints = append(prints, set.Fingerprint())
		}
	}
	return prints
}

var errorPage = []byte("<!DOCTYPE html><title>403 Forbidden</title>\n")
