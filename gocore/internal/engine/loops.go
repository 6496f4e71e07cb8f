package engine

import (
	"sync/atomic"
	"unsafe"
)

// Touch brings a value, which must be aligned to four bytes, into the cache. Go has no prefetch, but
// it keeps an atomic load, and in a short loop of these the misses overlap.
func Touch[T any](value *T) { atomic.LoadUint32((*uint32)(unsafe.Pointer(value))) }

// One turns a condition into 1 or 0 without a branch, for loops in which that would often go wrong.
func One(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
