//go:build !amd64 && !arm64

package kernel

// Paths lists the paths that this CPU can run, the fastest first.
func Paths() []Path { return []Path{Portable} }

// The vector kernels are never called on the portable path.

func mapVector(Formula, int, int, *View, *float32) {}
func tileVectors(int, *tile)                       {}
func dotsVector(_, _, _ *float32, _, _, _ int)     {}
func transposeVector(_, _ *float32, _, _, _ int)   {}

func flushDenormals() uint64  { return 0 }
func restoreDenormals(uint64) {}
func pause()                  {}
