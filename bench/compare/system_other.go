//go:build !linux

package main

import (
	"os"
	"runtime"
)

func confine(int) error { return nil }

func peakMemory(*os.ProcessState) int64 { return 0 }

func cpuName() string { return runtime.GOARCH }
