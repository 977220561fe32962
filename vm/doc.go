// Package vm runs Gorgonia graphs on vector kernels and all cores.
//
//	loss := ... // any float32 graph
//	_, err := gorgonia.Grad(loss, weights...)
//	m, err := vm.New(g, vm.Keep(loss))
//	for ... {
//		err = gorgonia.Let(x, batch)
//		err = m.RunAll()
//		err = solver.Step(gorgonia.NodesToValueGrads(weights))
//	}
//
// A [Machine] stands in for Gorgonia's TapeMachine, and gives the same numbers up to rounding.
// It plans the graph once: it drops unused nodes, merges equal work, takes each group of samples
// through as many nodes as it can while they are in cache, and lays all values out in one block.
// The library's ops and the common stock ops run on its own kernels and allocate nothing.
// Any other op runs through its Do method; [Machine.Fallbacks] lists those.
//
// Results do not depend on the number of threads, which is GOMAXPROCS at the time of [New].
// Denormal numbers count as zero on amd64 and arm64. The widest instruction set that the CPU has is
// used, unless the environment variable APCN_KERNEL names another: "avx512", "avx2", "neon" or "portable".
package vm
