package prim

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

// Heap is a priority queue of numbers below some limit, whose keys can be lowered. It has four
// children to a node, which fill one cache line.
type Heap struct {
	entries []heapEntry
	places  []int32 // for each number, 1 more than its place among the entries, or 0
}

type heapEntry struct {
	key    float64
	number int32
}

// NewHeap returns an empty heap.
func NewHeap(c *engine.Call, limit int) Heap {
	return Heap{engine.Temporary[heapEntry](c, limit)[:0], engine.Temporary[int32](c, limit)}
}

// Len returns the number of entries.
func (h *Heap) Len() int { return len(h.entries) }

// Lower adds a number, or gives one that is there a lower key.
func (h *Heap) Lower(number int32, key float64) {
	place := int(h.places[number]) - 1
	if place < 0 {
		place, h.entries = len(h.entries), h.entries[:len(h.entries)+1]
	}
	for ; place > 0 && key < h.entries[(place-1)/4].key; place = (place - 1) / 4 {
		h.put(place, h.entries[(place-1)/4])
	}
	h.put(place, heapEntry{key, number})
}

// Pop removes a number with the least key.
func (h *Heap) Pop() int32 {
	least, size, place := h.entries[0].number, len(h.entries)-1, 0
	last := h.entries[size]
	for first := 1; first < size; first = 4*place + 1 {
		child := first
		for other := first + 1; other < min(first+4, size); other++ {
			if h.entries[other].key < h.entries[child].key {
				child = other
			}
		}
		if last.key <= h.entries[child].key {
			break
		}
		h.put(place, h.entries[child])
		place = child
	}
	h.put(place, last)
	h.entries, h.places[least] = h.entries[:size], 0
	return least
}

func (h *Heap) put(place int, entry heapEntry) {
	h.entries[place], h.places[entry.number] = entry, int32(place+1)
}
