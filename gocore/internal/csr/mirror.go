package csr

import (
	"cmp"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// mirror copies the bits of arcs that point up to their reverses. Repeats of an edge are paired by
// weight, so that both directions of the view weigh the same.
func mirror(c *engine.Call, r *Host, kept prim.Bitmap) {
	s := sortRows(c, r)
	// Each thread takes a range of upper ends, and goes through the lower ends in ascending order.
	// A sorted row begins with its lower neighbours in that same order, so a cursor into each row
	// always points at the next reverse.
	next := engine.Temporary[int64](c, len(r.Offsets))
	copy(next, r.Offsets)
	c.For(r.Vertices(), r.Vertices()/c.Threads()+1, func(_, first, limit int) {
		for vertex := 0; vertex < limit && (vertex%VertexGrain != 0 || c.Context().Err() == nil); vertex++ {
			place, end := r.Offsets[vertex], s.ends[vertex]
			place += int64(sort.Search(int(end-place), func(i int) bool {
				return int(r.Targets[s.arc(place+int64(i))]) >= max(first, vertex+1)
			}))
			for ; place < end && int(r.Targets[s.arc(place)]) < limit; place++ {
				arc := s.arc(place)
				upper := r.Targets[arc]
				if atomic.LoadUint64(&kept[arc>>6])>>(arc&63)&1 != 0 {
					kept.Set(s.arc(next[upper]))
				}
				next[upper]++
			}
		}
	})
}

// sortedRows lists each row's kept arcs by target and weight, in the places from its offset to its end.
type sortedRows struct {
	order []int64 // nil if the rows are sorted as they are
	ends  []int64
}

func (s *sortedRows) arc(place int64) int64 {
	if s.order == nil {
		return place
	}
	return s.order[place]
}

func sortRows(c *engine.Call, r *Host) *sortedRows {
	if c.Err() != nil {
		return nil
	}
	if r.Mask == nil && r.ascend(c) {
		return &sortedRows{ends: r.Offsets[1:]}
	}
	s := &sortedRows{engine.Temporary[int64](c, len(r.Targets)), engine.Temporary[int64](c, r.Vertices())}
	c.For(r.Vertices(), VertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			begin := r.Offsets[vertex]
			s.ends[vertex] = begin + int64(len(r.byTarget(int32(vertex), s.order[begin:begin])))
		}
	})
	return s
}

// ascend reports whether every row is sorted and has no repeats.
func (r *Host) ascend(c *engine.Call) bool {
	var unsorted atomic.Bool
	r.EachArc(c, func(_ int, vertex int32, arc int64) {
		if arc > r.Offsets[vertex] && r.Targets[arc-1] >= r.Targets[arc] {
			unsorted.Store(true)
		}
	})
	return !unsorted.Load()
}

// byTarget lists a vertex's kept arcs by target, and repeats by weight.
func (r *Host) byTarget(vertex int32, arcs []int64) []int64 {
	for arc := r.Offsets[vertex]; arc < r.Offsets[vertex+1]; arc++ {
		if r.Keeps(arc) {
			arcs = append(arcs, arc)
		}
	}
	slices.SortStableFunc(arcs, func(a, b int64) int {
		return cmp.Or(cmp.Compare(r.Targets[a], r.Targets[b]), cmp.Compare(r.Weights.At(a), r.Weights.At(b)))
	})
	return arcs
}
