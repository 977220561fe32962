package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/x/apcn/bench/internal/harness"
	"github.com/x/apcn/internal/kernel"
)

// side is a program that times a workload, and prints a measurement.
type side struct {
	name    string
	command func(workload string) []string
	env     []string
}

func (o options) validate() error {
	switch {
	case o.threads < 0:
		return fmt.Errorf("-threads is %d, want at least 0", o.threads)
	case o.avx2 && !slices.Contains(kernel.Paths(), kernel.AVX2):
		return errors.New("-avx2: this CPU has no AVX2")
	}
	return harness.CheckSeconds(o.seconds)
}

// sides returns our side, then the peers, whose files are in dir.
func (o options) sides(ctx context.Context, dir string) ([]side, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	seconds := fmt.Sprint(o.seconds)
	ours := func(workload string) []string { return []string{self, "-seconds", seconds, "-child", workload} }
	sides := []side{{"ours", ours, o.environment()}}
	for _, name := range strings.FieldsFunc(o.peers, func(r rune) bool { return r == ',' }) {
		python, err := o.python(ctx, name)
		if err != nil {
			return nil, err
		}
		peer := func(workload string) []string {
			return []string{python, filepath.Join(dir, "bench.py"), name, workload, seconds}
		}
		sides = append(sides, side{name, peer, o.environment()})
	}
	return sides, nil
}

// python returns a peer's interpreter, having checked that it has the peer's library.
func (o options) python(ctx context.Context, peer string) (string, error) {
	python, module := o.torch, "torch"
	if peer == "jax" {
		python, module = o.jax, "jax"
	} else if peer != "torch" && peer != "torch-compile" {
		return "", fmt.Errorf("-peers holds %q, want some of torch, torch-compile and jax", peer)
	}
	advice := fmt.Sprintf("name a Python that has %s with -%[1]s or APCN_%s, or leave %s out of -peers; see bench/README.md",
		module, strings.ToUpper(module), peer)
	if python == "" {
		return "", errors.New(advice)
	}
	if err := harness.CheckPython(ctx, python, module); err != nil {
		return "", fmt.Errorf("%w: %s", err, advice)
	}
	return python, nil
}

// environment returns the variables of every side. Each library ignores those of the others.
func (o options) environment() []string {
	env := harness.Environment()
	if o.threads > 0 {
		for _, name := range []string{"GOMAXPROCS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "PJRT_NPROC"} {
			env = append(env, fmt.Sprint(name, "=", o.threads))
		}
	}
	if o.avx2 {
		env = append(env, "APCN_KERNEL=avx2", "ATEN_CPU_CAPABILITY=avx2", "ONEDNN_MAX_CPU_ISA=AVX2", "MKL_ENABLE_INSTRUCTIONS=AVX2",
			"XLA_FLAGS="+strings.TrimSpace(os.Getenv("XLA_FLAGS")+" --xla_cpu_max_isa=AVX2"))
	}
	return env
}

// run times a workload in a new process.
func (s side) run(ctx context.Context, workload string) (m measurement, err error) {
	args := s.command(workload)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Stderr = s.env, os.Stderr
	out, err := cmd.Output()
	if err == nil {
		// Libraries that were asked to be verbose print before and after the measurement.
		_, line, _ := strings.Cut("\n"+string(out), "\n{")
		err = json.NewDecoder(strings.NewReader("{" + line)).Decode(&m)
	}
	if err != nil {
		return m, fmt.Errorf("%s on %s: %w", s.name, workload, err)
	}
	m.peak = peakMemory(cmd.ProcessState)
	return m, nil
}
