package kernel

// Paths lists the paths that this CPU can run, the fastest first. Every arm64 CPU has NEON.
func Paths() []Path { return []Path{NEON, Portable} }

func mapVector(f Formula, rows, cols int, v *View, k *float32) { mapNEON(f, rows, cols, v, k) }

// tileVectors never skips zeros: a dense tile gives the same sums as a sparse one.
func tileVectors(shape int, t *tile) { tileNEON(shape&^tileSparse, t) }

func dotsVector(y, m, x *float32, stride, groups, cols int) { dotsNEON(y, m, x, stride, groups, cols) }

func transposeVector(dst, src *float32, dstStride, srcStride, groups int) {
	transposeNEON(dst, src, dstStride, srcStride, groups)
}

//go:noescape
func dotsNEON(y, m, x *float32, stride, groups, cols int)

//go:noescape
func transposeNEON(dst, src *float32, dstStride, srcStride, groups int)
