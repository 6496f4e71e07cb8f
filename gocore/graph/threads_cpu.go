package graph

import (
	"sync/atomic"
	"unsafe"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// fill writes from all threads, which then share the cost of fresh pages.
func fill[T any](c *engine.Call, values []T, value T) {
	c.For(len(values), 1<<17, func(_, first, limit int) {
		piece := values[first:limit]
		piece[0] = value
		for done := 1; done < len(piece); done *= 2 {
			copy(piece[done:], piece[:done])
		}
	})
}

// load is has, for a bitmap that other threads are writing.
func (b bitmap) load(i int32) bool { return atomic.LoadUint64(&b[i>>6])>>(i&63)&1 != 0 }

// claim sets a bit, and reports whether it was this thread that did so.
func (b bitmap) claim(i int32) bool {
	return !b.load(i) && atomic.OrUint64(&b[i>>6], 1<<(i&63))>>(i&63)&1 == 0
}

// release clears a bit, and reports whether it was this thread that did so.
func (b bitmap) release(i int32) bool {
	return b.load(i) && atomic.AndUint64(&b[i>>6], ^(1<<(i&63)))>>(i&63)&1 != 0
}

func atomicLoad[D distance](at *D) D {
	if unsafe.Sizeof(*at) == 4 {
		bits := atomic.LoadUint32((*uint32)(unsafe.Pointer(at)))
		return *(*D)(unsafe.Pointer(&bits))
	}
	bits := atomic.LoadUint64((*uint64)(unsafe.Pointer(at)))
	return *(*D)(unsafe.Pointer(&bits))
}

// atomicMin returns the value before.
func atomicMin[D distance](at *D, value D) D {
	for {
		if before := atomicLoad(at); before <= value || compareAndSwap(at, before, value) {
			return before
		}
	}
}

func compareAndSwap[D distance](value *D, before, after D) bool {
	at, from, to := unsafe.Pointer(value), unsafe.Pointer(&before), unsafe.Pointer(&after)
	if unsafe.Sizeof(before) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(at), *(*uint32)(from), *(*uint32)(to))
	}
	return atomic.CompareAndSwapUint64((*uint64)(at), *(*uint64)(from), *(*uint64)(to))
}
