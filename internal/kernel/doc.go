// Package kernel is float32 arithmetic on plain slices, and the threads that share it out.
//
// Each kernel has a portable Go form and vector forms in generated assembly; the fastest
// that the CPU supports is chosen at start-up. A kernel checks its slices against the
// sizes that it is given and panics if they are short, as an index out of range would.
// Outputs must not overlap inputs, unless a kernel says that they may.
//
// No kernel allocates. The order of every sum depends only on the length of that sum, so a
// result does not change when its rows or columns are shared out differently.
package kernel

//go:generate go run ./gen
