package train

import (
	"context"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A limit on the size of files fails a write part of the way, as a full disk does.
func TestFullDiskKeepsTheLastCheckpoint(t *testing.T) {
	large := func() *fake {
		f := newFake()
		f.spare = make([]float32, 1<<19)
		return f
	}
	want, _ := finish(t, large(), options(t.TempDir()))
	o := options(t.TempDir())
	interrupt(t, large(), o, 6)

	var limit unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, stopping := Run(ctx, large().after(func(Clock) { cancel() }), images(t, 20), o)
	_, ending := Run(t.Context(), large(), images(t, 20), o)
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))

	require.ErrorIs(t, ending, unix.EFBIG)
	require.ErrorIs(t, stopping, unix.EFBIG)
	require.NotErrorIs(t, stopping, context.Canceled, "that error promises a checkpoint")
	assert.Len(t, files(t, o.Dir), 2)
	got, h := finish(t, large(), o)
	assert.Equal(t, want, got)
	assert.Equal(t, 6, h.ResumedFromStep)
}

func TestBarOnATerminal(t *testing.T) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	require.NoError(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_WRONLY|unix.O_NOCTTY, 0)
	require.NoError(t, err)

	o := options(t.TempDir())
	o.Progress = terminal
	finish(t, newFake().after(func(at Clock) {
		if at.Step == 5 {
			time.Sleep(redrawEvery)
		}
	}), o)
	require.NoError(t, terminal.Close())
	shown, _ := io.ReadAll(screen) // ends in an error, as the other side is closed
	require.NoError(t, screen.Close())
	assert.Regexp(t, `50% \|█+ +\|.* epoch 2/3`, string(shown))
	assert.Regexp(t, `\r +\repoch 2/3  loss [^\r]*validation`, string(shown), "the bar is wiped before a line")
}
