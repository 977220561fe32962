package main

import (
	"io"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/x/apcn/bench"
)

func TestRowComparesWithTheFastestPeer(t *testing.T) {
	results := []measurement{{Seconds: 0.025, peak: 80 << 20}, {Seconds: 0.1234, peak: 400 << 20}, {Seconds: 0.06}}
	assert.Equal(t, []string{"`apcn2-mnist`", "25.0", "123", "60.0", "**2.40**", "57%", "80", "400", "–"}, row{"apcn2-mnist", results}.cells(400))
	assert.Equal(t, []string{"`lenet5:batch=7`", "25.0", "–", "–", "80"}, row{"lenet5:batch=7", results[:1]}.cells(400))
}

func TestEveryWorkloadHasAFloor(t *testing.T) {
	for _, w := range bench.Workloads() {
		assert.Contains(t, gflop, w.Name)
	}
}

func TestADivergedRunIsNotTimed(t *testing.T) {
	_, err := times(func() (float32, error) { return float32(math.NaN()), nil }, 1, 0)
	require.ErrorContains(t, err, "NaN")
}

func TestBadOptionsNameTheCause(t *testing.T) {
	for want, o := range map[string]options{
		"-jax or APCN_JAX":           {seconds: 1, peers: "jax"},
		"absent cannot import torch": {seconds: 1, peers: "torch-compile", torch: filepath.Join(t.TempDir(), "absent")},
		`-peers holds "tf"`:          {seconds: 1, peers: "tf"},
		"-seconds is 0":              {},
		"-threads is -1":             {seconds: 1, threads: -1},
	} {
		assert.ErrorContains(t, compare(io.Discard, o, nil), want)
	}
}
