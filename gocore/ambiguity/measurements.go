package ambiguity

import (
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// numberMeasurements replaces ids by numbers below the returned count, which is of the order of
// the number of entries.
func numberMeasurements(c *engine.Call, ids mem.Array) ([]int32, int) {
	switch {
	case c.Err() != nil || ids.Len() == 0:
		return nil, 0
	case ids.Type() == mem.Int32:
		return number(c, mem.Slice[int32](ids))
	default:
		return number(c, mem.Slice[int64](ids))
	}
}

func number[ID int32 | int64](c *engine.Call, ids []ID) ([]int32, int) {
	least, most := ids[0], ids[0]
	for _, id := range ids {
		least, most = min(least, id), max(most, id)
	}
	numbers := engine.Temporary[int32](c, len(ids))
	if span := uint64(most) - uint64(least); span < uint64(min(2*len(ids), engine.MaxLength)) {
		for i, id := range ids {
			numbers[i] = int32(id - least)
		}
		return numbers, int(span) + 1
	}
	const mapBytesPerID = 40
	c.Afford(mapBytesPerID * len(ids))
	known := map[ID]int32{}
	for i, id := range ids {
		if c.Interrupted(i) {
			break
		}
		n, ok := known[id]
		if !ok {
			n = int32(len(known))
			known[id] = n
		}
		numbers[i] = n
	}
	return numbers, len(known)
}
