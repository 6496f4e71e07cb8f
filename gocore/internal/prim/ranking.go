package prim

import (
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// idGrain is the number of ids that a thread takes at a time.
const idGrain = 1 << 18

// Highest compares ids as unsigned numbers, so that a negative one shows too.
func Highest[ID int32 | int64](c *engine.Call, ids []ID) uint64 {
	found := make([]uint64, c.Threads())
	c.For(len(ids), idGrain, func(worker, first, limit int) {
		most := found[worker]
		for _, id := range ids[first:limit] {
			most = max(most, uint64(id))
		}
		found[worker] = most
	})
	return slices.Max(found)
}

// RankIDs returns the distinct ids at the ends of edges in ascending order, and fills ranks with
// each end's position among them. Unlike a Numbering, it uses all threads.
func RankIDs(c *engine.Call, ends [2][]int64, ranks [2][]int32) []int64 {
	var ids []int64
	var table []int32 // by id, when the ids are small enough for that
	if most := max(Highest(c, ends[0]), Highest(c, ends[1])); most < uint64(min(4*len(ends[0]), engine.MaxLength)) {
		table = engine.Temporary[int32](c, int(most)+1)
		ids = numberDensely(c, ends, table)
	} else {
		ids = distinct(c, ends)
	}
	for end, given := range ends {
		found := ranks[end]
		c.For(len(given), idGrain/16, func(_, first, limit int) {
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
	return ids
}

func numberDensely(c *engine.Call, ends [2][]int64, table []int32) []int64 {
	for _, given := range ends {
		c.For(len(given), idGrain, func(_, first, limit int) {
			for _, id := range given[first:limit] {
				if atomic.LoadInt32(&table[id]) == 0 {
					atomic.StoreInt32(&table[id], 1)
				}
			}
		})
	}
	ids := engine.Temporary[int64](c, min(len(table), 2*len(ends[0])))[:0]
	for id, seen := range table {
		if seen != 0 {
			table[id], ids = int32(len(ids)), append(ids, int64(id))
		}
	}
	return ids
}

// distinct sorts pieces in parallel, and merges them in pairs. An odd one merges with itself.
func distinct(c *engine.Call, ends [2][]int64) []int64 {
	ids := engine.Temporary[int64](c, 2*len(ends[0]))
	copy(ids[copy(ids, ends[0]):], ends[1])
	runs := slices.Collect(slices.Chunk(ids, idGrain))
	c.For(len(runs), 1, func(_, i, _ int) {
		slices.Sort(runs[i])
		runs[i] = slices.Compact(runs[i])
	})
	if len(runs) == 0 {
		return nil
	}
	for spare := engine.Temporary[int64](c, length(runs)); len(runs) > 1 && c.Err() == nil; ids, spare = spare, ids {
		pairs := slices.Collect(slices.Chunk(runs, 2))
		runs = make([][]int64, len(pairs))
		for i, rest := 0, spare; i < len(pairs); i++ {
			runs[i], rest = rest[:0], rest[length(pairs[i]):]
		}
		c.For(len(pairs), 1, func(_, i, _ int) { runs[i] = appendUnion(runs[i], pairs[i][0], pairs[i][len(pairs[i])-1]) })
	}
	return runs[0]
}

func length(runs [][]int64) (total int) {
	for _, run := range runs {
		total += len(run)
	}
	return total
}

func appendUnion(merged, a, b []int64) []int64 {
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
