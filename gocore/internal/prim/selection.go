package prim

import (
	"math"
	"math/rand/v2"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// OrderedBits maps floats to integers in the same order, with -0 equal to 0.
func OrderedBits(value float32) uint32 {
	bits := int32(math.Float32bits(value + 0))
	return uint32(bits ^ (bits>>31 | math.MinInt32))
}

// SelectLeast brings the count least of some distinct keys to the front, in no order. It is
// quickselect, with a partition that has no branch.
func SelectLeast(keys []uint64, count int) {
	for count > 0 && count < len(keys) {
		pivot, low := keys[rand.IntN(len(keys))], 0
		for i, key := range keys {
			keys[i], keys[low] = keys[low], key
			low += engine.One(key <= pivot)
		}
		if count < low {
			keys = keys[:low]
		} else {
			keys, count = keys[low:], count-low
		}
	}
}
