// Package harness holds what the side-by-side benchmarks share: a peer's process, and the report.
package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/x/apcn/internal/kernel"
)

// CheckPython reports whether an interpreter lacks a module.
func CheckPython(ctx context.Context, python, module string) error {
	const check = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
	if err := exec.CommandContext(ctx, python, "-c", check, module).Run(); err != nil {
		return fmt.Errorf("%s cannot import %s (%w)", python, module, err)
	}
	return nil
}

// Environment returns the variables of this process, changed so that they hold no peer back.
func Environment() []string {
	// These two would hold OpenBLAS to the kernels of an older CPU.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "OPENBLAS_CORETYPE=") || strings.HasPrefix(v, "OPENBLAS_L2_SIZE=")
	})
	// glibc would otherwise give large tensors back to the system, and fault their pages in again at every step.
	return append([]string{"MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=17179869184"}, env...)
}

// CheckSeconds reports why the flag -seconds is no length of time.
func CheckSeconds(seconds float64) error {
	if !(seconds > 0 && seconds < 1e6) {
		return fmt.Errorf("-seconds is %v, want more than 0 and less than a million", seconds)
	}
	return nil
}

// Median returns the middle of at least one value.
func Median(values []float64) float64 {
	values = slices.Sorted(slices.Values(values))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Digits formats a positive number with at least three significant digits.
func Digits(x float64) string {
	if x >= 99.9 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%#.3g", x)
}

// Table returns a Markdown table, whose first columns hold text and the others numbers.
func Table(textColumns int, header []string, rows [][]string) string {
	rule := append(slices.Repeat([]string{"---"}, textColumns), slices.Repeat([]string{"--:"}, len(header)-textColumns)...)
	var b strings.Builder
	for _, cells := range append([][]string{header, rule}, rows...) {
		fmt.Fprintf(&b, "| %s |\n", strings.Join(cells, " | "))
	}
	return b.String()
}

// CPU returns the processor's name on x86 Linux, and elsewhere its architecture.
func CPU() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`cpu family\s*: (\d+)\nmodel\s*: (\d+)\nmodel name\s*: (.*)`).FindSubmatch(info); m != nil {
		return string(m[3]) + " (family " + string(m[1]) + ", model " + string(m[2]) + ")"
	}
	return runtime.GOARCH
}

// About returns the version and the settings of our side, or why the kernels that were asked for are not in use.
func About() (string, error) {
	path, err := kernel.Active()
	return fmt.Sprintf("%s, %s, threads: %d", runtime.Version(), path, runtime.GOMAXPROCS(0)), err
}
