package datasets

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// published returns a tiny MNIST that has no mirrors of its own, and its files.
func published(t *testing.T) (*source, tree) {
	t.Setenv("APCN_OFFLINE", "")
	s, files := mnist, gzipEach(t, tinyMNIST(), ".gz")
	s.mirrors, s.files = nil, nil
	for _, f := range mnist.files {
		s.files = append(s.files, file{f.name, int64(len(files[f.name])), fmt.Sprintf("%x", sha256.Sum256(files[f.name]))})
	}
	return &s, files
}

// reply answers a request for a file with the given content.
type reply func(w http.ResponseWriter, r *http.Request, content []byte)

func whole(w http.ResponseWriter, _ *http.Request, content []byte) { _, _ = w.Write(content) }

func half(w http.ResponseWriter, _ *http.Request, content []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(content[:len(content)/2])
	_ = http.NewResponseController(w).Flush()
}

// mirror returns the address of a local server and the count of its requests.
func mirror(t *testing.T, files tree, answer reply) (string, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		answer(w, r, files[path.Base(r.URL.Path)])
	}))
	t.Cleanup(server.Close)
	return server.URL, &requests
}

func from(dir string, mirrors ...string) []Option {
	return []Option{Dir(dir), Mirrors(mirrors...), Log(nil), func(c *config) { c.pause = time.Millisecond }}
}

func cached(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(filepath.Join(dir, "mnist"))
	require.NoError(t, err)
	for _, entry := range entries {
		if entry.Name() != ".lock" {
			names = append(names, entry.Name())
		}
	}
	return names
}

func TestDownloadFetchesWhatIsMissingOnce(t *testing.T) {
	s, files := published(t)
	url, requests := mirror(t, files, func(w http.ResponseWriter, r *http.Request, content []byte) {
		w.Header().Set("Content-Encoding", "gzip")
		whole(w, r, content)
	})
	dir := tree{"mnist/" + trainImages: tinyMNIST()[trainImages], "mnist/" + trainLabels + ".gz.part": noise(1, 999)}.write(t)
	for range 2 {
		data, err := s.load(t.Context(), from(dir, url))
		require.NoError(t, err)
		assert.Equal(t, []int{5, 0, 9}, data.Train.labels)
		assert.EqualValues(t, 3, requests.Load())
	}
	assert.Len(t, cached(t, dir), 4)

	for _, value := range []string{"1", "yes"} {
		t.Setenv("APCN_OFFLINE", value)
		_, err := s.load(t.Context(), from(t.TempDir(), url))
		require.ErrorIs(t, err, fs.ErrNotExist)
		assert.EqualValues(t, 3, requests.Load())
	}
}

func TestDownloadSurvivesBadMirrors(t *testing.T) {
	s, files := published(t)
	good, _ := mirror(t, files, whole)
	for want, fault := range map[string]reply{
		"unexpected EOF": half,
		"503":            func(w http.ResponseWriter, _ *http.Request, _ []byte) { w.WriteHeader(http.StatusServiceUnavailable) },
		"text/html":      func(w http.ResponseWriter, r *http.Request, _ []byte) { whole(w, r, errorPage) },
		"wrong checksum": func(w http.ResponseWriter, r *http.Request, content []byte) { whole(w, r, flipped(content, 20)) },
		"more than":      func(w http.ResponseWriter, r *http.Request, _ []byte) { whole(w, r, make([]byte, 9999)) },
	} {
		bad, requests := mirror(t, files, fault)
		dir := t.TempDir()
		_, err := s.load(t.Context(), from(dir, bad))
		require.ErrorContains(t, err, want)
		assert.EqualValues(t, rounds, requests.Load(), want)
		assert.Empty(t, cached(t, dir), want)

		_, err = s.load(t.Context(), from(dir, bad, good))
		require.NoError(t, err, "next mirror after %s", want)

		var failed atomic.Bool
		flaky, _ := mirror(t, files, func(w http.ResponseWriter, r *http.Request, content []byte) {
			if failed.Swap(true) {
				whole(w, r, content)
			} else {
				fault(w, r, content)
			}
		})
		_, err = s.load(t.Context(), from(t.TempDir(), flaky))
		assert.NoError(t, err, "retry after %s", want)
	}
}

func TestDownloadStallsAndCancels(t *testing.T) {
	s, files := published(t)
	silent := func(_ http.ResponseWriter, r *http.Request, _ []byte) { <-r.Context().Done() }
	for _, fault := range []reply{silent, func(w http.ResponseWriter, r *http.Request, content []byte) {
		half(w, r, content)
		silent(w, r, content)
	}} {
		url, _ := mirror(t, files, fault)
		dir := t.TempDir()
		_, err := s.load(t.Context(), append(from(dir, url), func(c *config) { c.stall = 30 * time.Millisecond }))
		require.ErrorContains(t, err, "stalled")
		assert.Empty(t, cached(t, dir))
	}

	ctx, cancel := context.WithCancel(t.Context())
	url, requests := mirror(t, files, func(w http.ResponseWriter, r *http.Request, content []byte) {
		cancel()
		silent(w, r, content)
	})
	_, err := s.load(ctx, from(t.TempDir(), url))
	require.ErrorIs(t, err, context.Canceled)
	assert.EqualValues(t, 1, requests.Load())
}

func TestProcessesShareACache(t *testing.T) {
	s, files := published(t)
	if url := os.Getenv("TEST_MIRROR"); url != "" {
		_, err := s.load(t.Context(), from(os.Getenv("TEST_CACHE"), url))
		require.NoError(t, err)
		return
	}
	url, requests := mirror(t, files, func(w http.ResponseWriter, r *http.Request, content []byte) {
		time.Sleep(50 * time.Millisecond) // lets the processes overlap
		whole(w, r, content)
	})
	dir := t.TempDir()
	var children []*exec.Cmd
	for range 3 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "TEST_MIRROR="+url, "TEST_CACHE="+dir)
		require.NoError(t, child.Start())
		children = append(children, child)
	}
	for _, child := range children {
		require.NoError(t, child.Wait())
	}
	assert.EqualValues(t, 4, requests.Load())
	assert.Len(t, cached(t, dir), 4)
}
