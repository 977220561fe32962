//go:build amd64 || arm64

package kernel

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDenormalsAreZeroOnlyInsideATeam(t *testing.T) {
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		runtime.LockOSThread() // the mode belongs to the thread
		defer runtime.UnlockOSThread()
		// The first product has a denormal result, and the second a denormal operand.
		products := func() [2]uint32 {
			y := []float32{0x1p-100, 0x1p-140}
			Mul.Map(1, 2, nil, Flat(y), Flat([]float32{0x1p-40, 0x1p40}), Flat(y))
			return [2]uint32{math.Float32bits(y[0]), math.Float32bits(y[1])}
		}
		team := Enlist()
		inside := products()
		team.Release()
		assert.Zero(t, inside)
		assert.Equal(t, [2]uint32{math.Float32bits(0x1p-140), math.Float32bits(0x1p-100)}, products())
	})
}
