// Package cuda embeds trackgraph's GPU kernels as PTX and describes their arguments.
//
// The Go declarations in the .gen.go files are derived from the kernels' sources by
// `make kernels`, so the two languages cannot disagree about a layout. The package must be
// importable, but it changes with the engine and is outside the promise of compatibility. Programs
// should import the packages under gocore.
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
}

// Kernel is an entry point that takes one Args by value.
type Kernel[Args any] Entry

// PTX returns the code of a module.
func PTX(module string) ([]byte, error) {
	return modules.ReadFile("ptx/" + module + ".ptx")
}
