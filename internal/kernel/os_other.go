//go:build !linux

package kernel

func yieldCore()             { pause() }
func useHugePages([]float32) {}
