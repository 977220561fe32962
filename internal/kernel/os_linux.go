package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// yieldCore lets another thread have this core, if one wants it.
func yieldCore() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// useHugePages asks for huge pages behind a block that starts on a page. A refusal costs only speed.
func useHugePages(block []float32) {
	_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&block[0])), 4*len(block)), unix.MADV_HUGEPAGE)
}
