// Compare times the library beside PyTorch and JAX, and prints a Markdown table:
//
//	go run ./bench/compare [flags] [WORKLOAD ...]
//
// bench/README.md says how to install the peers, and how to give a workload other sizes.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/x/apcn/bench"
	"github.com/x/apcn/bench/peers"
	"github.com/x/apcn/internal/kernel"
)

type options struct {
	peers, torch, jax string
	seconds           float64
	threads           int
	avx2              bool
}

func main() {
	var o options
	flag.StringVar(&o.peers, "peers", "torch,torch-compile,jax", "the peers to time; empty for none")
	flag.StringVar(&o.torch, "torch", os.Getenv("APCN_TORCH"), "a `python` that has PyTorch (or set APCN_TORCH)")
	flag.StringVar(&o.jax, "jax", os.Getenv("APCN_JAX"), "a `python` that has JAX (or set APCN_JAX)")
	flag.Float64Var(&o.seconds, "seconds", 3, "how long to time each side on each workload")
	flag.IntVar(&o.threads, "threads", 0, "the threads of each side; 0 lets each choose")
	flag.BoolVar(&o.avx2, "avx2", false, "hold each side to AVX2")
	child := flag.String("child", "", "time only our side of this `workload`, in this process, and print JSON")
	flag.Parse()

	var err error
	if *child != "" {
		var m measurement
		if m, err = measure(*child, o.seconds); err == nil {
			err = json.NewEncoder(os.Stdout).Encode(m)
		}
	} else {
		err = compare(os.Stdout, o, flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

// compare times each side on each workload in turn. If one fails, it still reports the finished workloads.
func compare(out io.Writer, o options, names []string) error {
	if err := o.validate(); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := bench.Lookup(name); err != nil {
			return err
		}
	}
	if len(names) == 0 {
		for _, w := range bench.Workloads() {
			names = append(names, w.Name)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "apcn-peers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, peers.Files); err != nil {
		return err
	}
	r := report{options: o}
	if r.sides, err = o.sides(ctx, dir); err != nil {
		return err
	}
	if err := confine(o.threads); err != nil {
		return fmt.Errorf("-threads %d: %w", o.threads, err)
	}
	if o.avx2 {
		kernel.Use(kernel.AVX2)
	}
	for _, name := range names {
		if err = r.add(ctx, name); err != nil {
			break
		}
	}
	if _, printing := io.WriteString(out, r.markdown()); err == nil {
		err = printing
	}
	return err
}
