package kernel

import "golang.org/x/sys/cpu"

// Paths lists the paths that this CPU can run, the fastest first.
func Paths() []Path {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2:
		return []Path{Portable}
	case x.HasAVX512F && x.HasAVX512DQ:
		return []Path{AVX512, AVX2, Portable}
	}
	return []Path{AVX2, Portable}
}

func mapVector(f Formula, rows, cols int, v *View, k *float32) {
	if lanes == 16 {
		mapAVX512(f, rows, cols, v, k)
	} else {
		mapAVX2(f, rows, cols, v, k)
	}
}

func tileVectors(shape int, t *tile) {
	if lanes == 16 {
		tileAVX512(shape, t)
	} else {
		tileAVX2(shape, t)
	}
}

func dotsVector(y, m, x *float32, stride, groups, cols int) {
	if lanes == 16 {
		dotsAVX512(y, m, x, stride, groups, cols)
	} else {
		dotsAVX2(y, m, x, stride, groups, cols)
	}
}

func transposeVector(dst, src *float32, dstStride, srcStride, groups int) {
	transposeAVX2(dst, src, dstStride, srcStride, groups)
}

//go:noescape
func dotsAVX512(y, m, x *float32, stride, groups, cols int)

//go:noescape
func dotsAVX2(y, m, x *float32, stride, groups, cols int)

//go:noescape
func transposeAVX2(dst, src *float32, dstStride, srcStride, groups int)
