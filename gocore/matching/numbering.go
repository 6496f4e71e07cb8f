package matching

import (
	"math/bits"
	"math/rand/v2"
)

// numbering gives ids the numbers 0, 1, 2, ... in the order of their first appearance. It is a
// linearly probed table, because a Go map would take half of an evaluation's time.
type numbering struct {
	ids   []int64
	slots []int32 // a number plus one, or 0
	seed  uint64
}

func newNumbering(expected int) *numbering {
	return &numbering{slots: make([]int32, 4<<bits.Len(uint(expected))), seed: rand.Uint64()}
}

func (n *numbering) slot(id int64) *int32 {
	high, low := bits.Mul64(uint64(id)^n.seed, 0x9E3779B97F4A7C15)
	for at := (high ^ low) * 0xBF58476D1CE4E5B9 >> 30; ; at++ {
		if slot := &n.slots[at&uint64(len(n.slots)-1)]; *slot == 0 || n.ids[*slot-1] == id {
			return slot
		}
	}
}

// find returns an id's number, or -1.
func (n *numbering) find(id int64) int32 { return *n.slot(id) - 1 }

// add returns an id's number, and whether it is new.
func (n *numbering) add(id int64) (int32, bool) {
	slot := n.slot(id)
	if *slot != 0 {
		return *slot - 1, false
	}
	n.ids = append(n.ids, id)
	*slot = int32(len(n.ids))
	if 2*len(n.ids) > len(n.slots) {
		n.slots = make([]int32, 2*len(n.slots))
		for number, known := range n.ids {
			*n.slot(known) = int32(number + 1)
		}
	}
	return int32(len(n.ids) - 1), true
}
