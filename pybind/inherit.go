package pybind

import (
	"reflect"
	"unsafe"

	"github.com/trackgraph/trackgraph/pybind/internal/handles"
)

// addressOf returns where a handle's value lies in the heap. Go does not move what is on its heap.
func addressOf(value handles.Closer) uintptr { return reflect.ValueOf(value).Pointer() }

// inheriting returns a function for a forked child, which takes over a value by its address in the
// parent. Borrow must make a new value that shares only data with the old one: no lock, no map, no
// function and nothing that is still to be written.
//
// The parent's heap is still mapped, and nothing changes or frees it, because its runtime no longer
// runs. That runtime came from the same binary, so its structs have our layout. Our collector
// ignores pointers into that heap, as it does those into C memory.
func inheriting[T any](borrow func(*T) (*T, error)) func(uintptr) (*T, error) {
	return func(address uintptr) (*T, error) { return borrow(*(**T)(unsafe.Pointer(&address))) }
}
