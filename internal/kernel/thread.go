//go:build amd64 || arm64

package kernel

// flushDenormals makes this thread treat denormal numbers as zero, and returns the mode to restore.
func flushDenormals() (old uint64)
func restoreDenormals(old uint64)

// pause tells the core that this thread is spinning.
func pause()
