// Package mem holds the engine's array type, which refers to host or GPU memory, and checks that
// there is enough host memory before an allocation. Package array shows the same struct to users
// with fewer methods.
package mem

import (
	"sync/atomic"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
)

// Array is a one-dimensional array. Copies of the struct share its memory and its Close.
type Array struct {
	kind    Type
	length  int
	host    unsafe.Pointer
	gpu     *gpu.GPU
	address uintptr
	stride  int    // in bytes; host arrays are contiguous
	owner   *owner // nil for borrowed or garbage-collected memory
}

type owner struct {
	closed atomic.Bool
	buffer *memory.Buffer
	block  *gpu.Block
}

// Of views a slice.
func Of[T Element](values []T) Array {
	return OfBytes(TypeOf[T](), AsBytes(values))
}

// AsBytes views a slice's memory.
func AsBytes[T any](values []T) []byte {
	if len(values) == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}

// OfBytes views host memory.
func OfBytes(t Type, bytes []byte) Array {
	a := Array{kind: t, length: len(bytes) / t.Size(), stride: t.Size()}
	if a.length > 0 {
		a.host = unsafe.Pointer(&bytes[0])
	}
	return a
}

// OfGPU views GPU memory.
func OfGPU(g *gpu.GPU, t Type, address uintptr, length, stride int) Array {
	if length <= 1 {
		stride = t.Size()
	}
	return Array{kind: t, length: length, gpu: g, address: address, stride: stride}
}

// NewHost returns a host array from the allocator, or from Go's heap if that is nil.
func NewHost(allocator memory.Allocator, t Type, length int) (a Array, err error) {
	bytes := length * t.Size()
	if allocator == nil || length == 0 {
		words, err := Make[uint64]((bytes + 7) / 8)
		if err != nil {
			return a, err
		}
		return OfBytes(t, AsBytes(words)[:bytes]), nil
	}
	if err := Afford(bytes); err != nil {
		return a, err
	}
	defer func() {
		// An Arrow allocator has no other way to fail.
		if recover() != nil {
			err = fault.New(gocore.ErrOutOfMemory, "out of host memory: %d more bytes are needed", bytes)
		}
	}()
	a = OfBuffer(t, memory.NewBufferWithAllocator(allocator.Allocate(bytes), allocator))
	PreferHugePages(a.Bytes())
	if bytes >= checkEvery {
		promise(a.Bytes(), a.Closed)
	}
	return a, nil
}

// OfBuffer takes over a reference to host memory.
func OfBuffer(t Type, buffer *memory.Buffer) Array {
	a := OfBytes(t, buffer.Bytes())
	a.owner = &owner{buffer: buffer}
	return a
}

// NewGPU returns an array from the GPU's pool, with undefined contents.
func NewGPU(g *gpu.GPU, t Type, length int) (Array, error) {
	block, err := g.Pool.Get(length * t.Size())
	if err != nil {
		return Array{}, err
	}
	a := OfGPU(g, t, block.Address, length, t.Size())
	a.owner = &owner{block: block}
	return a, nil
}

// Type returns the element type.
func (a Array) Type() Type { return a.kind }

// Present reports whether a is not the zero Array.
func (a Array) Present() bool { return a.kind != Absent }

// Len returns the number of elements.
func (a Array) Len() int { return a.length }

// GPU returns the GPU that holds the array, or nil.
func (a Array) GPU() *gpu.GPU { return a.gpu }

// Address returns the first element's address on the GPU.
func (a Array) Address() uintptr { return a.address }

// Stride returns the bytes from one element to the next.
func (a Array) Stride() int { return a.stride }

// Contiguous reports whether the elements lie side by side.
func (a Array) Contiguous() bool { return a.stride == a.kind.Size() }

// Bytes returns a host array's memory.
func (a Array) Bytes() []byte { return unsafe.Slice((*byte)(a.host), a.length*a.kind.Size()) }

// Slice returns a host array's elements. T must have the size of its type.
func Slice[T Element](a Array) []T { return unsafe.Slice((*T)(a.host), a.length) }

// Sub returns the elements from first up to limit. It shares a's memory and its Close.
func (a Array) Sub(first, limit int) Array {
	a.length = limit - first
	switch {
	case a.gpu != nil:
		a.address += uintptr(first * a.stride)
	case a.length > 0:
		a.host = unsafe.Add(a.host, first*a.stride)
	}
	return a
}

// As reads the same bits as another type of the same size.
func (a Array) As(t Type) Array {
	a.kind = t
	return a
}

// Borrowed returns a view whose Close does nothing.
func (a Array) Borrowed() Array {
	a.owner = nil
	return a
}

// Owner is equal for arrays that close together.
type Owner struct{ *owner }

// Owner identifies the array's memory.
func (a Array) Owner() Owner { return Owner{a.owner} }

// Owned reports whether Close has something to free.
func (a Array) Owned() bool { return a.owner != nil }

// Buffer returns a new reference to a host array's memory.
func (a Array) Buffer() *memory.Buffer {
	if a.owner == nil || a.length == 0 {
		return memory.NewBufferBytes(a.Bytes())
	}
	whole := a.owner.buffer
	offset := uintptr(a.host) - uintptr(unsafe.Pointer(&whole.Bytes()[0]))
	return memory.SliceBuffer(whole, int(offset), len(a.Bytes()))
}

// Lend notes that a GPU array's address is leaving the engine.
func (a Array) Lend() {
	if a.owner != nil && a.owner.block != nil {
		a.owner.block.Lend()
	}
}

// Closed reports whether the memory has been freed.
func (a Array) Closed() bool { return a.owner != nil && a.owner.closed.Load() }

// Close frees the memory if the array owns it.
func (a Array) Close() {
	switch {
	case a.owner == nil || a.owner.closed.Swap(true):
	case a.owner.block != nil:
		a.owner.block.Put()
	default:
		a.owner.buffer.Release()
	}
}
