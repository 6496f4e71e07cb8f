package prim

import (
	"math"
	"math/bits"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// A thread takes so many ids at a time, or fewer if each is more work.
const idGrain, lookupGrain = 1 << 18, 1 << 12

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
// each end's index among them. Unlike a Numbering, it uses all threads.
func RankIDs(c *engine.Call, ends [2][]int64, ranks [2][]int32) []int64 {
	const mostBitsForEdge = 128 // in the bitmaps of all threads together
	least, span := rangeOf(c, ends)
	if span < uint64(min(mostBitsForEdge*len(ends[0])/c.Threads(), engine.MaxLength)) {
		return rankInBitmap(c, ends, ranks, least, int(span))
	}
	return rankByHashing(c, ends, ranks)
}

// rangeOf returns the least id, and how far the greatest is above it.
func rangeOf(c *engine.Call, ends [2][]int64) (least int64, span uint64) {
	lows, highs := slices.Repeat([]int64{math.MaxInt64}, c.Threads()), slices.Repeat([]int64{math.MinInt64}, c.Threads())
	c.For(len(ends[0]), idGrain, func(worker, first, limit int) {
		low, high, others := lows[worker], highs[worker], ends[1][first:limit]
		for i, id := range ends[0][first:limit] {
			low, high = min(low, min(id, others[i])), max(high, max(id, others[i]))
		}
		lows[worker], highs[worker] = low, high
	})
	return slices.Min(lows), uint64(slices.Max(highs) - slices.Min(lows))
}

// rankInBitmap gives each possible id a bit, and an id's rank is the count of the bits set before it.
// That fits a cache which a table of the ranks themselves would not.
func rankInBitmap(c *engine.Call, ends [2][]int64, ranks [2][]int32, least int64, span int) []int64 {
	seen := markIDs(c, ends, least, BitmapWords(span))
	before, count := engine.Temporary[int32](c, len(seen)), 0
	for i, word := range seen {
		before[i], count = int32(count), count+bits.OnesCount64(word)
	}
	ids := engine.Temporary[int64](c, count)[:0]
	for i, word := range seen {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, least+int64(64*i+bits.TrailingZeros64(word)))
		}
	}
	for end, given := range ends {
		c.For(len(given), idGrain, func(_, first, limit int) {
			found := ranks[end][first:limit]
			for i, id := range given[first:limit] {
				word, bit := (id-least)>>6, (id-least)&63
				found[i] = before[word] + int32(bits.OnesCount64(seen[word]&(1<<bit-1)))
			}
		})
	}
	return ids
}

// markIDs gives each thread a bitmap of its own, because threads that share one wait for each other.
func markIDs(c *engine.Call, ends [2][]int64, least int64, words int) Bitmap {
	all := engine.Temporary[uint64](c, c.Threads()*words)
	for _, given := range ends {
		c.For(len(given), idGrain, func(worker, first, limit int) {
			own := all[worker*words:]
			for _, id := range given[first:limit] {
				own[(id-least)>>6] |= 1 << ((id - least) & 63)
			}
		})
	}
	c.For(words, lookupGrain, func(_, first, limit int) {
		for other := range slices.Chunk(all[words:], words) {
			for i := first; i < limit; i++ {
				all[i] |= other[i]
			}
		}
	})
	return all[:words]
}

// rankByHashing numbers the ids as they come, so that only the distinct ones have to be sorted.
func rankByHashing(c *engine.Call, ends [2][]int64, ranks [2][]int32) []int64 {
	known := NewNumbering(c, 0)
	for end, given := range ends {
		for first := 0; first < len(given) && c.Err() == nil; first += idGrain {
			limit := min(first+idGrain, len(given))
			numberAll(c, known, given[first:limit], ranks[end][first:limit])
		}
	}
	ids, rankOf := engine.Temporary[int64](c, len(known.IDs)), engine.Temporary[int32](c, len(known.IDs))
	copy(ids, known.IDs)
	Sort(c, ids)
	c.For(len(ids), lookupGrain, func(_, first, limit int) {
		for rank := first; rank < limit; rank++ {
			rankOf[known.Find(ids[rank])] = int32(rank)
		}
	})
	for _, found := range ranks {
		c.For(len(found), idGrain, func(_, first, limit int) {
			for i := first; i < limit; i++ {
				found[i] = rankOf[found[i]]
			}
		})
	}
	return ids
}

// numberAll lets all threads look the ids up, and then one thread add those that are new. Most ids
// come many times, which leaves that thread little to do.
func numberAll(c *engine.Call, known *Numbering, ids []int64, numbers []int32) {
	c.For(len(ids), lookupGrain, func(_, first, limit int) {
		for i := first; i < limit; i++ {
			numbers[i] = known.Find(ids[i])
		}
	})
	for i, number := range numbers {
		if number >= 0 {
			continue
		}
		if len(known.IDs) == engine.MaxLength {
			c.Fail(fault.Value("there are more than %d distinct ids", engine.MaxLength))
			return
		}
		numbers[i], _ = known.Add(ids[i])
	}
}
