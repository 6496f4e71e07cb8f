// Package unionfind is a disjoint-set forest that many goroutines may grow at once, as in
// cuda/union_find.cuh.
package unionfind

import "sync/atomic"

// Forest holds each element's parent, and starts with every element as its own. A parent is never
// above its child, so a set's root is its least element.
type Forest []int32

// Root returns the root of an element's set, and halves the path to it.
func (f Forest) Root(element int32) int32 {
	for {
		parent := atomic.LoadInt32(&f[element])
		grandparent := atomic.LoadInt32(&f[parent])
		if parent == grandparent {
			return parent
		}
		atomic.CompareAndSwapInt32(&f[element], parent, grandparent)
		element = grandparent
	}
}

// Unite merges the sets of two elements.
func (f Forest) Unite(a, b int32) {
	for {
		a, b = f.Root(a), f.Root(b)
		if high := max(a, b); a == b || atomic.CompareAndSwapInt32(&f[high], high, min(a, b)) {
			return
		}
	}
}
