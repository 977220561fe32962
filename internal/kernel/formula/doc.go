// Package formula states each elementwise kernel once, as a Go function of one element.
//
// The portable kernels call these functions. The generator in ../gen compiles the same
// source to vector assembly, so a formula keeps to the subset that it reads: assignments
// and one return, arithmetic on float32 and uint32, calls within this package, and [pick]
// in place of if.
//
// Every exported function becomes a kernel. A float32 parameter is an array, a [PerRow]
// holds one value for each row, and a [Setting] one value for the whole call.
//
// FGrad is the gradient of F, matched to it by name: it takes any of F's parameters and
// results, and dy for a result y, and it returns dx for a parameter x.
package formula

// PerRow is a parameter that has one value for each row.
type PerRow = float32

// Setting is a parameter that has one value for the whole call. Settings come last.
type Setting = float32

// pick is the branch of a formula. Its condition is one comparison of floats.
func pick(cond bool, yes, no float32) float32 {
	if cond {
		return yes
	}
	return no
}
