// Package cli is the command line of the examples: flags, Ctrl-C and exit codes.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

// Env is what a command gets from its process. Results go to Stdout, and progress to Stderr.
type Env struct {
	Args           []string // without the program's name
	Stdout, Stderr io.Writer
}

// Printf writes a result.
func (e Env) Printf(format string, args ...any) { _, _ = fmt.Fprintf(e.Stdout, format, args...) }

// Logf writes a line of progress, or about a failure.
func (e Env) Logf(format string, args ...any) { _, _ = fmt.Fprintf(e.Stderr, format+"\n", args...) }

// EachFile calls use with every path. It logs a failure and goes on, and returns an error at the end if there was any.
func (e Env) EachFile(ctx context.Context, paths []string, use func(path string) error) error {
	failed := 0
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := use(path); err != nil {
			e.Logf("%v", err)
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d files failed", failed, len(paths))
	}
	return nil
}

// Main runs a command under a context that Ctrl-C ends. The exit code is 1 after a failure,
// 2 after a [UsageError] and 130 after an interrupt.
func Main(command func(context.Context, Env) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	env := Env{Args: os.Args[1:], Stdout: os.Stdout, Stderr: os.Stderr}
	switch name, err := filepath.Base(os.Args[0]), command(ctx, env); {
	case err == nil, errors.Is(err, flag.ErrHelp):
	case errors.As(err, new(UsageError)):
		env.Logf("%s: %v (-help lists the flags)", name, err)
		os.Exit(2)
	case errors.Is(err, context.Canceled):
		env.Logf("%s: interrupted", name)
		os.Exit(130)
	default:
		env.Logf("%s: %v", name, err)
		os.Exit(1)
	}
}

// UsageError is a mistake on the command line.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Usagef formats a [UsageError].
func Usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }
