package heap

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

// Queue is a priority queue that gets most of its entries at the start. Those are sorted, which is
// several times faster than drawing them from a heap, and only later ones wait in a heap.
type Queue struct {
	sorted []Entry
	later  Heap
}

// NewQueue takes over entries. Those with equal Key and Tie must be in the order of their items. If
// the call fails first, the queue's order is undefined.
func NewQueue(c *engine.Call, entries []Entry) *Queue {
	if len(entries) < 1000 {
		Heap(entries).Init()
		return &Queue{later: entries}
	}
	// A stable radix sort, which skips the digits that all entries share.
	const digitBits = 11
	spare := engine.Temporary[Entry](c, len(entries))
	for _, byKey := range [2]bool{false, true} {
		varying := uint64(0)
		for i := range entries {
			varying |= entries[i].word(byKey) ^ entries[0].word(byKey)
		}
		for shift := 0; varying>>shift != 0 && c.Err() == nil; shift += digitBits {
			for varying>>shift&1 == 0 {
				shift++
			}
			var next [1 << digitBits]int
			for i := range entries {
				next[entries[i].word(byKey)>>shift%(1<<digitBits)]++
			}
			total := 0
			for digit, count := range next {
				next[digit], total = total, total+count
			}
			for i := range entries {
				digit := entries[i].word(byKey) >> shift % (1 << digitBits)
				spare[next[digit]] = entries[i]
				next[digit]++
			}
			entries, spare = spare, entries
		}
	}
	return &Queue{sorted: entries}
}

func (e *Entry) word(key bool) uint64 {
	if key {
		return e.Key
	}
	return e.Tie
}

// Len returns the number of entries.
func (q *Queue) Len() int { return len(q.sorted) + len(q.later) }

// Pop removes and returns the least entry.
func (q *Queue) Pop() (least Entry) {
	if len(q.later) == 0 || len(q.sorted) > 0 && q.sorted[0].Before(&q.later[0]) {
		least, q.sorted = q.sorted[0], q.sorted[1:]
		return least
	}
	least = q.later[0]
	q.later = q.later.Pop()
	return least
}

// Upcoming returns up to count entries that will come out soon.
func (q *Queue) Upcoming(count int) []Entry { return q.sorted[:min(count, len(q.sorted))] }

// Push adds an entry.
func (q *Queue) Push(entry Entry) { q.later = q.later.Push(entry) }
