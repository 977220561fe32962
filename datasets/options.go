package datasets

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// Option changes where a data set comes from.
type Option func(*config)

// Dir sets the data folder. An empty path keeps the default: $APCN_DATA, else apcn in the
// user's cache folder.
func Dir(path string) Option { return func(c *config) { c.dir = path } }

// Mirrors replaces the addresses to download from. Each is the URL of a folder that holds the
// published files, and they are tried in order.
func Mirrors(urls ...string) Option { return func(c *config) { c.mirrors = urls } }

// Log sets where each download is announced, in place of standard error. Nil silences it.
func Log(w io.Writer) Option { return func(c *config) { c.log = w } }

type config struct {
	dir     string
	mirrors []string
	log     io.Writer
	offline bool
	stall   time.Duration // how long a server may send nothing
	pause   time.Duration // the wait before the second round of attempts, which then doubles
}

func newConfig(mirrors []string, opts []Option) (config, error) {
	c := config{mirrors: mirrors, log: os.Stderr, stall: 30 * time.Second, pause: time.Second}
	for _, opt := range opts {
		opt(&c)
	}
	if c.log == nil {
		c.log = io.Discard
	}
	if value := os.Getenv("APCN_OFFLINE"); value != "" {
		on, err := strconv.ParseBool(value)
		c.offline = on || err != nil // "yes" must not allow downloads
	}
	if c.dir = cmp.Or(c.dir, os.Getenv("APCN_DATA")); c.dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return c, fmt.Errorf("set APCN_DATA to a folder for data sets: %w", err)
		}
		c.dir = filepath.Join(cache, "apcn")
	}
	var err error
	c.dir, err = filepath.Abs(c.dir)
	return c, err
}
