package model

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/x/apcn/nn"
)

// Optimiser remembers the Adam of a model's latest run. A checkpoint holds Adam's
// moments too, so without them a model that was stopped would not match its own.
type Optimiser struct {
	mu   sync.Mutex
	dir  string
	adam *nn.Adam
}

// For returns the remembered Adam if a run in dir continues the latest one, and otherwise fresh.
func (o *Optimiser) For(dir string, fresh *nn.Adam) *nn.Adam {
	if dir == "" {
		return fresh
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, err := os.Stat(filepath.Join(dir, "checkpoint.safetensors")); err != nil || dir != o.dir {
		o.dir, o.adam = dir, fresh
	}
	return o.adam
}
