package datasets

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

// rounds is how often each mirror is asked for a file.
const rounds = 3

// download puts files in dir. Processes that share dir take turns, and fetch each file once.
func (c config) download(ctx context.Context, dir string, files []file) error {
	if len(c.mirrors) == 0 {
		return errors.New("the list of mirrors is empty")
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock"), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Close() }()
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := c.fetchFromAny(ctx, path, f); err != nil {
			return fmt.Errorf("downloading %s: %w", f.name, err)
		}
	}
	return nil
}

// fetchFromAny goes round the mirrors until one supplies f. Its error has each mirror's last failure.
func (c config) fetchFromAny(ctx context.Context, path string, f file) error {
	failures := make([]error, len(c.mirrors))
	for round := range rounds {
		if round > 0 {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(c.pause << (round - 1)):
			}
		}
		for i, mirror := range c.mirrors {
			url := strings.TrimSuffix(mirror, "/") + "/" + f.name
			_, _ = fmt.Fprintf(c.log, "downloading %s (%.1f MB) to %s\n", url, float64(f.size)/1e6, filepath.Dir(path))
			err := c.fetch(ctx, url, path, f)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			// No other mirror helps with a full disk.
			if _, local := errors.AsType[*fs.PathError](err); err == nil || local {
				return err
			}
			failures[i] = fmt.Errorf("%s: %w", url, err)
			_, _ = fmt.Fprintln(c.log, failures[i])
		}
	}
	return errors.Join(failures...)
}

// fetch makes one attempt. path appears only once it is whole and verified. The caller holds
// the lock, so the temporary name can be fixed, and overwrites what a killed process left.
func (c config) fetch(ctx context.Context, url, path string, f file) error {
	part, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	defer func() { _, _ = part.Close(), os.Remove(part.Name()) }()
	if err := c.receive(ctx, part, url, f); err != nil {
		return err
	}
	if err := errors.Join(part.Sync(), part.Close()); err != nil {
		return err
	}
	return atomic.ReplaceFile(part.Name(), path)
}

// receive copies url to w, and fails unless it was f.
func (c config) receive(ctx context.Context, w io.Writer, url string, f file) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(c.stall, func() { cancel(fmt.Errorf("stalled: nothing arrived for %v", c.stall)) })
	defer timer.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	// Otherwise the client unpacks a .gz that a server labels as gzip-encoded.
	request.Header.Set("Accept-Encoding", "identity")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}

	hash := sha256.New()
	n, err := io.Copy(io.MultiWriter(w, hash, watchdog{timer, c.stall}), io.LimitReader(response.Body, f.size+1))
	switch sum := hex.EncodeToString(hash.Sum(nil)); {
	case err != nil:
		return fmt.Errorf("after %d of %d bytes: %w", n, f.size, err)
	case n > f.size:
		return fmt.Errorf("the server sent more than the file's %d bytes", f.size)
	case n < f.size:
		return fmt.Errorf("the server sent %d bytes of %s, want %d", n, response.Header.Get("Content-Type"), f.size)
	case sum != f.sha256:
		return fmt.Errorf("wrong checksum: the SHA-256 is %s, want %s", sum, f.sha256)
	}
	return nil
}

// watchdog puts off a timer whenever it is written to.
type watchdog struct {
	timer *time.Timer
	delay time.Duration
}

func (w watchdog) Write(p []byte) (int, error) {
	w.timer.Reset(w.delay)
	return len(p), nil
}
