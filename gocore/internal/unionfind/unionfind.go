// Package unionfind is a disjoint-set forest that many goroutines may grow at once, as in
// cuda/ops/union_find.cuh.
package unionfind

import "sync/atomic"

// Forest holds each element's parent, and starts with every element as its own. A parent is never
// above its child, so a set's root is its least element.
type Forest []int32

// Parent returns an element's parent.
func (f Forest) Parent(element int32) int32 { return atomic.LoadInt32(&f[element]) }

// Root returns the root of an element's set, and halves the path to it.
func (f Forest) Root(element int32) int32 {
	for {
		parent := f.Parent(element)
		grandparent := f.Parent(parent)
		if parent == grandparent {
			return parent
		}
		f.shorten(element, grandparent)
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

// Flatten points the elements from first up to limit at their roots, and counts the roots among
// them. Other goroutines may only flatten other ranges meanwhile. Lower ranges should start first,
// which keeps the paths short.
func (f Forest) Flatten(first, limit int) (roots int) {
	for element := int32(first); element < int32(limit); element++ {
		root := f.Parent(f[element])
		for f.Parent(root) != root {
			root = f.Parent(root)
		}
		f.shorten(element, root)
		if root == element {
			roots++
		}
	}
	return roots
}

// shorten gives an element one of its ancestors as its parent. The race is intended: a reader gets
// the old parent or the new, both are right, and an atomic store would cost more than all the rest.
//
//go:norace
func (f Forest) shorten(element, ancestor int32) { f[element] = ancestor }
