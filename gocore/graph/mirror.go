package graph

import (
	"cmp"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// mirror copies the bits of arcs that point up to their reverses. Repeats of an edge are paired by
// weight, so that both directions of the view weigh the same.
func mirror(c *engine.Call, r *hostRows, kept bitmap) {
	s := sortRows(c, r)
	// Each thread takes a range of upper ends. As the lower ends rise, it meets the reverses in
	// just the order in which they begin their rows.
	next := engine.Temporary[int64](c, len(r.offsets))
	copy(next, r.offsets)
	c.For(r.vertices(), r.vertices()/c.Threads()+1, func(_, first, limit int) {
		for vertex := 0; vertex < limit && (vertex%vertexGrain != 0 || c.Context().Err() == nil); vertex++ {
			place, end := r.offsets[vertex], s.ends[vertex]
			place += int64(sort.Search(int(end-place), func(i int) bool {
				return int(r.targets[s.arc(place+int64(i))]) >= max(first, vertex+1)
			}))
			for ; place < end && int(r.targets[s.arc(place)]) < limit; place++ {
				arc := s.arc(place)
				upper := r.targets[arc]
				if atomic.LoadUint64(&kept[arc>>6])>>(arc&63)&1 != 0 {
					kept.set(s.arc(next[upper]))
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

func sortRows(c *engine.Call, r *hostRows) *sortedRows {
	if c.Err() != nil {
		return nil
	}
	if r.mask == nil && r.ascend(c) {
		return &sortedRows{ends: r.offsets[1:]}
	}
	s := &sortedRows{engine.Temporary[int64](c, len(r.targets)), engine.Temporary[int64](c, r.vertices())}
	c.For(r.vertices(), vertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			begin := r.offsets[vertex]
			s.ends[vertex] = begin + int64(len(r.byTarget(int32(vertex), s.order[begin:begin])))
		}
	})
	return s
}

// ascend reports whether every row is sorted and has no repeats.
func (r *hostRows) ascend(c *engine.Call) bool {
	var unsorted atomic.Bool
	r.eachArc(c, func(_ int, vertex int32, arc int64) {
		if arc > r.offsets[vertex] && r.targets[arc-1] >= r.targets[arc] {
			unsorted.Store(true)
		}
	})
	return !unsorted.Load()
}

// byTarget lists a vertex's kept arcs by target, and repeats by weight.
func (r *hostRows) byTarget(vertex int32, arcs []int64) []int64 {
	for arc := r.offsets[vertex]; arc < r.offsets[vertex+1]; arc++ {
		if r.keeps(arc) {
			arcs = append(arcs, arc)
		}
	}
	slices.SortStableFunc(arcs, func(a, b int64) int {
		return cmp.Or(cmp.Compare(r.targets[a], r.targets[b]), cmp.Compare(r.weights.at(a), r.weights.at(b)))
	})
	return arcs
}
