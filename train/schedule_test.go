package train

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScheduleValues(t *testing.T) {
	for name, c := range map[string]struct {
		schedule Schedule
		want     []float64 // at 0, ¼, ½, ¾ and 1
	}{
		"nil":       {nil, []float64{0, 0, 0, 0, 0}},
		"constant":  {Constant(2), []float64{2, 2, 2, 2, 2}},
		"linear":    {Linear(4, 0), []float64{4, 3, 2, 1, 0}},
		"ramp":      {Ramp(1, 3, 0.25, 0.75), []float64{1, 1, 2, 3, 3}},
		"jump":      {Ramp(1, 3, 0.5, 0.5), []float64{1, 1, 3, 3, 3}},
		"warmup":    {WarmupDecay(3, 0.25), []float64{0, 3, 2, 1, 0}},
		"no warmup": {WarmupDecay(4, 0), []float64{4, 3, 2, 1, 0}},
	} {
		for i, want := range c.want {
			assert.InDelta(t, want, c.schedule.At(float64(i)/4), 1e-12, "%s at %d/4", name, i)
		}
		assert.Equal(t, c.schedule != nil, c.schedule.Validate() == nil, name)
	}
}
