// Package heap is a binary min-heap in a slice. It does not use container/heap, whose interface
// calls would dominate the loops that use it.
package heap

import "math/bits"

// Entry is ordered by Key, then Tie, then Item, which is not negative.
type Entry struct {
	Key, Tie uint64
	Item     int32
}

// Before reports whether e comes out of a heap before other.
func (e *Entry) Before(other *Entry) bool { return e.before(other) != 0 }

// before is 1 or 0. It subtracts the entries as long numbers, which needs no branch.
func (e *Entry) before(other *Entry) int {
	_, borrow := bits.Sub64(uint64(e.Item), uint64(other.Item), 0)
	_, borrow = bits.Sub64(e.Tie, other.Tie, borrow)
	_, borrow = bits.Sub64(e.Key, other.Key, borrow)
	return int(borrow)
}

// Heap has its least entry at index 0. A sorted slice is a heap.
type Heap []Entry

// Init makes a heap of entries in any order.
func (h Heap) Init() {
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.sink(i)
	}
}

// FixTop restores the order after the first entry has changed.
func (h Heap) FixTop() { h.sink(0) }

// Pop returns the heap without its first entry.
func (h Heap) Pop() Heap {
	last := len(h) - 1
	h[0] = h[last]
	if last > 1 {
		h[:last].sink(0)
	}
	return h[:last]
}

// Push returns the heap with one more entry.
func (h Heap) Push(entry Entry) Heap {
	h = append(h, entry)
	i := len(h) - 1
	for ; i > 0 && entry.Before(&h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = entry
	return h
}

func (h Heap) sink(i int) {
	entry := h[i]
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) {
			child += h[child+1].before(&h[child])
		}
		if !h[child].Before(&entry) {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = entry
}
