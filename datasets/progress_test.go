package datasets

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALongReadSaysHowFarItIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		count := counter(&out, 7)
		for range 7 {
			time.Sleep(4 * time.Second)
			count()
		}
		assert.Equal(t, "read 3 of 7 images\nread 6 of 7 images\n", out.String())
	})
}
