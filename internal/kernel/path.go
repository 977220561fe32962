package kernel

import (
	"fmt"
	"os"
	"slices"
)

// Path is an instruction set that the kernels are written for.
type Path string

// The paths.
const (
	Portable Path = "portable"
	AVX2     Path = "avx2"
	AVX512   Path = "avx512"
	NEON     Path = "neon"
)

// The path in use, its float32 lanes, and the vectors in a row of its widest product tile.
var (
	active         Path
	lanes, vectors int
)

// errPath is set when APCN_KERNEL asks for a path that this CPU lacks.
var errPath error

func init() {
	paths := Paths()
	Use(paths[0])
	switch want := Path(os.Getenv("APCN_KERNEL")); {
	case slices.Contains(paths, want):
		Use(want)
	case want != "":
		errPath = fmt.Errorf("APCN_KERNEL is %q, but this machine has only %q", want, paths)
	}
}

// Active returns the path in use, and an error if it is not the one that APCN_KERNEL names.
func Active() (Path, error) { return active, errPath }

// Use switches to one of [Paths]. No kernel may be running.
func Use(p Path) {
	active = p
	switch p {
	case AVX512:
		lanes, vectors = 16, 4
	case AVX2:
		lanes, vectors = 8, 2
	case NEON:
		lanes, vectors = 4, 4
	default:
		lanes, vectors = 1, 0
	}
}
