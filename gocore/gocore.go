// Package gocore is the root of trackgraph's engine, and holds the errors that its packages share.
//
// Each algorithm is a function that takes a context, a device from package device, inputs made
// with package array, and options. None of them panics, prints or exits, and everything is safe for
// concurrent use. Every error wraps one of the values below, the context's error, or the system's
// error about a file.
package gocore

import "errors"

var (
	// ErrInvalidValue marks an input or option whose value is not allowed.
	ErrInvalidValue = errors.New("invalid value")
	// ErrInvalidType marks an array whose element type is not allowed.
	ErrInvalidType = errors.New("invalid type")
	// ErrOutOfMemory marks a failed allocation. The device stays usable.
	ErrOutOfMemory = errors.New("out of memory")
	// ErrNoGPU marks a request for a GPU that is missing or unusable.
	ErrNoGPU = errors.New("no usable GPU")
	// ErrDriver marks any other failure of the CUDA driver.
	ErrDriver = errors.New("CUDA driver error")
	// ErrClosed marks the use of a device, graph or array after its Close.
	ErrClosed = errors.New("closed")
	// ErrInternal marks a defect in trackgraph.
	ErrInternal = errors.New("internal error")
)
