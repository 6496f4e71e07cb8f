package frame

// #include "frame.h"
import "C"

import (
	"slices"
	"sync"
	"unsafe"
)

// allocator gives one call its host arrays. They are born in C memory, because Go's heap must not be
// handed to other languages. A block counts its owners, so that Python can free it without Go.
type allocator struct {
	mu     sync.Mutex
	recent [8]unsafe.Pointer // some of the live blocks, which is enough for an ordinary call
	next   int
}

// Allocate implements Arrow's memory.Allocator, which has no way to fail but to panic.
func (a *allocator) Allocate(size int) []byte {
	block := C.new_block(C.int64_t(size))
	if block == nil {
		panic("out of host memory")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.recent[a.next%len(a.recent)], a.next = block, a.next+1
	return unsafe.Slice((*byte)(block), size)
}

func (a *allocator) Reallocate(size int, old []byte) []byte {
	larger := a.Allocate(size)
	copy(larger, old)
	a.Free(old)
	return larger
}

func (a *allocator) Free(bytes []byte) {
	block := unsafe.Pointer(unsafe.SliceData(bytes))
	a.forget(block)
	C.release_block(block)
}

// forget takes a block off the recent ones, and reports whether it was among them.
func (a *allocator) forget(block unsafe.Pointer) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.Index(a.recent[:], block)
	if i >= 0 {
		a.recent[i] = nil
	}
	return i >= 0
}

// HostBytes returns the size of the host results that are alive.
func HostBytes() int64 { return int64(C.live_bytes()) }
