package prim

import (
	"math/bits"
	"math/rand/v2"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// Numbering gives ids the numbers 0, 1, 2, ... in the order of their first appearance. It is a
// hash table with linear probing, because a Go map would take half of an evaluation's time.
type Numbering struct {
	// IDs lists the ids by their numbers.
	IDs   []int64
	call  *engine.Call
	slots []int32 // a number plus one, or 0 if the slot is free
	seed  uint64
}

// NewNumbering returns an empty numbering, which grows if it gets more ids than expected.
func NewNumbering(c *engine.Call, expected int) *Numbering {
	n := &Numbering{call: c, seed: rand.Uint64()}
	n.resize(4 << bits.Len(uint(expected)))
	return n
}

// resize makes room for ids until half of the slots are taken.
func (n *Numbering) resize(slots int) {
	n.slots = engine.Make[int32](n.call, slots)
	n.IDs = append(engine.Make[int64](n.call, slots/2+1)[:0], n.IDs...)
	for number, known := range n.IDs {
		*n.slot(known) = int32(number + 1)
	}
}

func (n *Numbering) slot(id int64) *int32 {
	high, low := bits.Mul64(uint64(id)^n.seed, 0x9E3779B97F4A7C15)
	for at := (high ^ low) * 0xBF58476D1CE4E5B9 >> 30; ; at++ {
		if slot := &n.slots[at&uint64(len(n.slots)-1)]; *slot == 0 || n.IDs[*slot-1] == id {
			return slot
		}
	}
}

// Find returns an id's number, or -1.
func (n *Numbering) Find(id int64) int32 { return *n.slot(id) - 1 }

// Add returns an id's number, and whether the id is new.
func (n *Numbering) Add(id int64) (int32, bool) {
	slot := n.slot(id)
	if *slot != 0 {
		return *slot - 1, false
	}
	n.IDs = append(n.IDs, id)
	*slot = int32(len(n.IDs))
	if 2*len(n.IDs) > len(n.slots) {
		n.resize(2 * len(n.slots))
	}
	return int32(len(n.IDs) - 1), true
}

// Compact replaces ids by numbers that can index a table, and returns the table's length. Equal
// ids get equal numbers. Some numbers may go unused, but the length is at most twice len(ids).
func Compact[ID int32 | int64](c *engine.Call, ids []ID) (numbers []int32, length int) {
	if len(ids) == 0 {
		return nil, 0
	}
	least, most := ids[0], ids[0]
	for _, id := range ids {
		least, most = min(least, id), max(most, id)
	}
	numbers = engine.Temporary[int32](c, len(ids))
	if span := uint64(most) - uint64(least); span < uint64(min(2*len(ids), engine.MaxLength)) {
		for i, id := range ids {
			numbers[i] = int32(id - least)
		}
		return numbers, int(span) + 1
	}
	known := NewNumbering(c, len(ids)/8)
	for i, id := range ids {
		if c.Interrupted(i) {
			break
		}
		numbers[i], _ = known.Add(int64(id))
	}
	return numbers, len(known.IDs)
}
