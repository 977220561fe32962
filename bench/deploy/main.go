// Deploy times the packed predictor beside ONNX Runtime, checks that both give the same labels, and prints Markdown:
//
//	go run ./bench/deploy [flags] [MODEL.sbl ...]
//
// The default is models/*.sbl. bench/README.md says how to install ONNX Runtime, and what is timed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/x/apcn/bench/internal/harness"
)

type options struct {
	python, data string
	rounds       int
	seconds      float64
}

func main() {
	var o options
	flag.StringVar(&o.python, "python", os.Getenv("APCN_JAX"), "a `python` that has onnx and onnxruntime (or set APCN_JAX)")
	flag.StringVar(&o.data, "data", "", "the `folder` of the data sets (default: $APCN_DATA, or apcn in the user's cache folder)")
	flag.IntVar(&o.rounds, "rounds", 7, "how often each side takes its turn")
	flag.Float64Var(&o.seconds, "seconds", 0.1, "how long a turn is timed")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := deploy(ctx, os.Stdout, o, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "deploy:", err)
		os.Exit(1)
	}
}

// deploy reports on each model as soon as it is measured.
func deploy(ctx context.Context, out io.Writer, o options, paths []string) error {
	if len(paths) == 0 {
		if paths, _ = filepath.Glob(filepath.Join("models", "*.sbl")); len(paths) == 0 {
			return errors.New("there is no models/*.sbl here: run from the root of the repository, or name .sbl files")
		}
	}
	if err := o.validate(ctx); err != nil {
		return err
	}
	var subjects []*subject
	for _, path := range paths {
		s, err := open(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		subjects = append(subjects, s)
	}
	for _, s := range subjects {
		r, err := s.measure(ctx, o)
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, errors.Join(ctx.Err(), err))
		}
		if _, err := io.WriteString(out, r.markdown()); err != nil {
			return err
		}
	}
	return nil
}

func (o options) validate(ctx context.Context) error {
	const advice = "name a Python that has onnx and onnxruntime with -python or APCN_JAX; see bench/README.md"
	if err := harness.CheckSeconds(o.seconds); err != nil {
		return err
	}
	if o.rounds < 1 {
		return fmt.Errorf("-rounds is %d, want at least 1", o.rounds)
	}
	if o.python == "" {
		return errors.New(advice)
	}
	for _, module := range []string{"onnx", "onnxruntime"} {
		if err := harness.CheckPython(ctx, o.python, module); err != nil {
			return fmt.Errorf("%w: %s", err, advice)
		}
	}
	return nil
}
