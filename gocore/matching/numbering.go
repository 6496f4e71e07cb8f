package matching

import (
	"math/bits"
	"math/rand/v2"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// numbering gives ids the numbers 0, 1, 2, ... in the order of their first appearance. It is a
// linearly probed table, because a Go map would take half of an evaluation's time.
type numbering struct {
	call  *engine.Call
	ids   []int64
	slots []int32 // a number plus one, or 0
	seed  uint64
}

func newNumbering(c *engine.Call, expected int) *numbering {
	n := &numbering{call: c, seed: rand.Uint64()}
	n.resize(4 << bits.Len(uint(expected)))
	return n
}

// resize makes room for ids until half of the slots are taken.
func (n *numbering) resize(slots int) {
	n.slots = engine.Make[int32](n.call, slots)
	n.ids = append(engine.Make[int64](n.call, slots/2+1)[:0], n.ids...)
	for number, known := range n.ids {
		*n.slot(known) = int32(number + 1)
	}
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
		n.resize(2 * len(n.slots))
	}
	return int32(len(n.ids) - 1), true
}
