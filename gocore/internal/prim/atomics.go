package prim

import (
	"sync/atomic"
	"unsafe"
)

// Word is a number that the processor can read and write atomically.
type Word interface{ uint32 | float32 | float64 }

// AtomicLoad reads a value that other threads may be writing.
func AtomicLoad[W Word](at *W) W {
	if unsafe.Sizeof(*at) == 4 {
		bits := atomic.LoadUint32((*uint32)(unsafe.Pointer(at)))
		return *(*W)(unsafe.Pointer(&bits))
	}
	bits := atomic.LoadUint64((*uint64)(unsafe.Pointer(at)))
	return *(*W)(unsafe.Pointer(&bits))
}

// AtomicMin lowers a value, and returns what it was before.
func AtomicMin[W Word](at *W, value W) W {
	for {
		if before := AtomicLoad(at); before <= value || compareAndSwap(at, before, value) {
			return before
		}
	}
}

func compareAndSwap[W Word](value *W, before, after W) bool {
	at, from, to := unsafe.Pointer(value), unsafe.Pointer(&before), unsafe.Pointer(&after)
	if unsafe.Sizeof(before) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(at), *(*uint32)(from), *(*uint32)(to))
	}
	return atomic.CompareAndSwapUint64((*uint64)(at), *(*uint64)(from), *(*uint64)(to))
}
