package csr

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// CountBlock indexes the degrees out and in of some arcs, on the side where the call runs. Each of
// the loops adds a further 1 to its vertex. The store only owns the memory and says where it is.
func CountBlock(c *engine.Call, source, target, loops []int32) (owner *Store, out, in Counted) {
	owner = &Store{}
	index := func(ends []int32) Counted {
		side := countEnds(c, append(append(engine.Make[int32](c, len(ends)+len(loops))[:0], ends...), loops...))
		side.rows.Offsets, side.stored = c.Here(side.rows.Offsets), c.Here(side.stored)
		owner.own(side.rows.Offsets, side.stored)
		return side
	}
	out, in = index(source), index(target)
	owner.out.Offsets = out.rows.Offsets.Borrowed()
	return owner.adopt(c), out, in
}

// countEnds counts how often each vertex occurs. Where most in their range do not, it stores only
// the others.
func countEnds(c *engine.Call, ends []int32) Counted {
	if len(ends) == 0 {
		return Counted{rows: Rows{Offsets: mem.Of([]int64{0})}}
	}
	first := slices.Min(ends)
	if span := int(slices.Max(ends)-first) + 1; span <= 2*len(ends) {
		counts, filled := engine.Make[int64](c, span+1), 0
		for _, vertex := range ends {
			if counts[vertex-first]++; counts[vertex-first] == 1 {
				filled++
			}
		}
		if prim.Accumulate(counts); span <= 2*filled {
			return Counted{rows: Rows{Offsets: mem.Of(counts)}, firstStored: int(first)}
		}
	}
	slices.Sort(ends)
	filled := 1
	for i, vertex := range ends[1:] {
		if vertex != ends[i] {
			filled++
		}
	}
	stored, offsets := engine.Make[int32](c, filled)[:0], engine.Make[int64](c, filled+1)[:0]
	for i, vertex := range ends {
		if i == 0 || vertex != ends[i-1] {
			stored, offsets = append(stored, vertex), append(offsets, int64(i))
		}
	}
	return Counted{rows: Rows{Offsets: mem.Of(append(offsets, int64(len(ends))))}, stored: mem.Of(stored)}
}
