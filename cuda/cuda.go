// Package cuda embeds trackgraph's GPU kernels as PTX and describes their arguments.
//
// The Go declarations in kernels.gen.go are derived from the kernels' sources by `make kernels`, so
// the two languages cannot disagree about a layout. The package must be importable, but it changes
// with the engine and can change in any release. Programs should import the packages under gocore.
package cuda

import "embed"

//go:embed ptx/*.ptx
var modules embed.FS

// Ptr is the address of a T in GPU memory.
type Ptr[T any] uint64

// Entry locates a kernel.
type Entry struct {
	Module, Name string
	// Cooperative kernels synchronise across blocks, so all their blocks must run at once.
	Cooperative bool
	// SharedBytes is the size of each block's spare_shared_memory.
	SharedBytes int
}

// Kernel is an entry point that takes one Args by value.
type Kernel[Args any] Entry

// GraphKernel is a graph algorithm, which has one kernel for resident and one for paged graphs.
type GraphKernel[Args any] struct{ Module, Name string }

// GraphArgs is what both kernels of a graph algorithm take.
type GraphArgs[Args any] struct {
	Link GraphLink
	Own  Args
}

// Resident returns the kernel for a graph that is wholly on the GPU.
func (k GraphKernel[Args]) Resident() Kernel[GraphArgs[Args]] {
	return Kernel[GraphArgs[Args]]{Module: k.Module, Name: k.Name, Cooperative: true}
}

// Paged returns the kernel for a graph whose arcs are fetched on demand.
func (k GraphKernel[Args]) Paged() Kernel[GraphArgs[Args]] {
	return Kernel[GraphArgs[Args]]{Module: k.Module, Name: "paged_" + k.Name, Cooperative: true}
}

// PTX returns the code of a module.
func PTX(module string) ([]byte, error) {
	return modules.ReadFile("ptx/" + module + ".ptx")
}
