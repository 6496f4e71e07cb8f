package graph

import (
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

func renumberOnCPU(c *engine.Call, l edgeList) (edgeList, mem.Array) {
	ends := [2][]int64{wideOnHost(c, l.source), wideOnHost(c, l.target)}
	edges := len(ends[0])
	positions := [2]mem.Array{c.NewHost(mem.Int32, edges), c.NewHost(mem.Int32, edges)}
	if c.Err() != nil {
		return l, mem.Array{}
	}
	var ids []int64
	var table []int32 // by id, when the ids are small enough for that
	if most := max(highest(c, ends[0]), highest(c, ends[1])); most < uint64(min(4*edges, engine.MaxLength)) {
		table = make([]int32, most+1)
		ids = numberDensely(c, ends, table)
	} else {
		ids = distinct(c, slices.Concat(ends[0], ends[1]))
	}
	for end, given := range ends {
		found := mem.Slice[int32](positions[end])
		c.For(edges, edgeGrain/16, func(_, first, limit int) {
			for i := first; i < limit; i++ {
				if table != nil {
					found[i] = table[given[i]]
				} else {
					position, _ := slices.BinarySearch(ids, given[i])
					found[i] = int32(position)
				}
			}
		})
	}
	return edgeList{positions[0], positions[1], l.weights}, c.Copy(mem.Of(ids))
}

func numberDensely(c *engine.Call, ends [2][]int64, table []int32) (ids []int64) {
	for _, given := range ends {
		c.For(len(given), edgeGrain, func(_, first, limit int) {
			for _, id := range given[first:limit] {
				if atomic.LoadInt32(&table[id]) == 0 {
					atomic.StoreInt32(&table[id], 1)
				}
			}
		})
	}
	for id, seen := range table {
		if seen != 0 {
			table[id], ids = int32(len(ids)), append(ids, int64(id))
		}
	}
	return ids
}

// distinct sorts pieces in parallel, and merges them in pairs.
func distinct(c *engine.Call, ids []int64) []int64 {
	runs := slices.Collect(slices.Chunk(ids, edgeGrain))
	c.For(len(runs), 1, func(_, i, _ int) {
		slices.Sort(runs[i])
		runs[i] = slices.Compact(runs[i])
	})
	for len(runs) > 1 && c.Err() == nil {
		half := (len(runs) + 1) / 2
		c.For(len(runs)-half, 1, func(_, i, _ int) { runs[i] = union(runs[i], runs[half+i]) })
		runs = runs[:half]
	}
	return slices.Concat(runs...)
}

func union(a, b []int64) []int64 {
	merged := make([]int64, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		least := min(a[0], b[0])
		merged = append(merged, least)
		if a[0] == least {
			a = a[1:]
		}
		if b[0] == least {
			b = b[1:]
		}
	}
	return append(append(merged, a...), b...)
}
