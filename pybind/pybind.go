// Package pybind is what gopy exports to Python. gopy needs it to be importable, but it changes with
// the Python package and can change in any release. Programs should use the packages under gocore.
//
// Only numbers and strings cross gopy, so every function of the engine is served through Call. All
// exported functions return something, because gopy adds an argument to one that does not.
package pybind

import (
	"encoding/hex"
	"fmt"
	"os"

	"github.com/trackgraph/trackgraph/cuda" //nolint:depguard // Only the wheel has machine code to offer.
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
	"github.com/trackgraph/trackgraph/pybind/internal/handles"
)

// Start prepares a runtime for its first call, and reports whether its arguments were valid.
//
// Handles are numbered from firstHandle on, so that a forked child can tell them from its parent's.
// The folder holds the kernels' machine code, if it exists. Its path is in hexadecimal, because
// gopy passes only UTF-8.
func Start(firstHandle int64, folder string) bool {
	handles.NumberFrom(firstHandle)
	path, err := hex.DecodeString(folder)
	cuda.MachineCode = os.DirFS(string(path))
	return err == nil
}

// Describe replies with the signature of one of the functions.
func Describe(name string) string {
	return frame.Reply(func() ([]any, error) {
		function, ok := functions[name]
		if !ok {
			return nil, fmt.Errorf("%w: the engine has no function %q", gocore.ErrInternal, name)
		}
		return []any{function.Signature}, nil
	})
}

// Call runs one of the functions on a device. The frame at the address holds its arrays, and the
// lines hold its other arguments.
func Call(address int64, name, deviceName, lines string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error { return functions[name].Call(c, lines) })
}

// Release frees what a handle stands for, and reports whether it stood for anything.
func Release(handle int64) bool { return handles.Release(handle) }

// Abandon frees the results in a frame whose caller was interrupted.
func Abandon(address int64) bool {
	frame.Abandon(address)
	return true
}

// BorrowedRelease returns the address of the Arrow release callback for inputs.
func BorrowedRelease() int64 { return int64(frame.BorrowedRelease()) }

// Share notes that another library has been given the GPU array behind a handle.
func Share(handle int64) bool {
	a, err := handles.Get[array.Array](handle)
	a.Share()
	return err == nil
}
