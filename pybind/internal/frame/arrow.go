package frame

// #include "frame.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/pybind/internal/handles"
)

// Only flat arrays without nulls cross, with booleans as bytes. Their structs are read and filled
// here, since arrow-go's general importer and exporter take longer than a small call's work.

// layout converts between an array of one element type and its first element's address.
type layout struct {
	size  int
	view  func(first unsafe.Pointer, offset, length int) array.Array
	first func(array.Array) (unsafe.Pointer, error)
}

func layoutOf[T array.Element]() layout {
	return layout{
		size: int(unsafe.Sizeof(*new(T))),
		view: func(first unsafe.Pointer, offset, length int) array.Array {
			return array.Of(unsafe.Slice((*T)(first), offset+length)[offset:])
		},
		first: func(a array.Array) (unsafe.Pointer, error) {
			values, err := array.Values[T](a)
			return unsafe.Pointer(unsafe.SliceData(values)), err
		},
	}
}

var layouts = map[array.Type]layout{
	array.Bool: layoutOf[bool](), array.Float32: layoutOf[float32](), array.Float64: layoutOf[float64](),
	array.Int8: layoutOf[int8](), array.Int16: layoutOf[int16](),
	array.Int32: layoutOf[int32](), array.Int64: layoutOf[int64](),
	array.Uint8: layoutOf[uint8](), array.Uint16: layoutOf[uint16](),
	array.Uint32: layoutOf[uint32](), array.Uint64: layoutOf[uint64](),
}

// BorrowedRelease returns the address of the release callback that Python gives its inputs.
func BorrowedRelease() uintptr { return uintptr(C.release_borrowed) }

func importArrow(element array.Type, from *C.struct_ArrowArray) (array.Array, error) {
	layout, known := layouts[element]
	if !known || from.release == nil || from.n_buffers != 2 || from.null_count != 0 {
		return array.Array{}, fmt.Errorf("%w: an input is not a flat Arrow array of %s", gocore.ErrInternal, element)
	}
	return layout.view(unsafe.Slice(from.buffers, 2)[1], int(from.offset), int(from.length)), nil
}

// exportHost makes the slot the owner of a host array, unless it fails. A small one is copied
// into the frame instead, since Python takes longer to import it than Go takes to compute it.
func (c *Call) exportHost(a array.Array, to *C.Slot) error {
	layout := layouts[a.Type()]
	first, err := layout.first(a)
	if err != nil {
		return err
	}
	if size := a.Len() * layout.size; len(c.copies)+size <= cap(c.copies) {
		to.address = C.uint64_t(len(c.copies))
		c.copies = append(c.copies, unsafe.Slice((*byte)(first), size)...)
		c.copies = c.copies[:(len(c.copies)+7)&^7] // The next array must be aligned.
		a.Close()
		return nil
	}
	// A block of the call's own is shared with the struct. Anything else stays in Go, under a handle.
	var handle int64
	if c.memory.forget(first) {
		defer a.Close()
	} else {
		handle = handles.New(a)
	}
	if !C.export_values(&to.host, first, C.int64_t(a.Len()), C.int64_t(handle)) {
		handles.Release(handle)
		return fmt.Errorf("%w: no room to describe a result", gocore.ErrOutOfMemory)
	}
	return nil
}

//export releaseExported
func releaseExported(handle C.int64_t) { handles.Release(int64(handle)) }
