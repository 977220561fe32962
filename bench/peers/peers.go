// Package peers carries the PyTorch and JAX side of the benchmarks, so that a program can run it from any folder:
//
//	err := os.CopyFS(dir, peers.Files)
package peers

import "embed"

// Files holds models.py, backends.py and the driver bench.py.
//
//go:embed *.py
var Files embed.FS
