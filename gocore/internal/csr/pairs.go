package csr

import (
	"cmp"
	"slices"
	"sort"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// An undirected edge is two arcs. The functions here find which two belong together. Parallel edges
// are paired by weight, so that both arcs of an edge weigh the same. Any mask is ignored.

// reversesOnGPU returns the reverse of each arc. It runs cuda/graph/edge_numbers.cu.
func (o edgeOrder) reversesOnGPU(c *engine.Call) cuda.Ptr[int64] {
	arcs := o.rows.Arcs()
	args := cuda.PairArcsArgs{Grid: c.Link(), Rows: o.rows.OnGPU(c), Reverses: engine.Scratch[int64](c, arcs)}
	if !o.facts.Ascending {
		args.Sortable, args.Sources = engine.Sortable(c, arcs, true), engine.Scratch[int32](c, arcs)
	}
	engine.Launch(c, cuda.PairArcs, arcs, args)
	return args.Reverses
}

// eachPair visits, from all threads, each arc that points to a higher vertex together with its reverse.
func (o edgeOrder) eachPair(c *engine.Call, r *Host, visit func(arc, reverse int64)) {
	arcAt := func(place int64) int64 { return place }
	if !o.facts.paired {
		sorted := r.sortedArcs(c)
		arcAt = func(place int64) int64 { return sorted[place] }
	}
	// Each thread takes a range of upper ends, and goes through the lower ends in ascending order.
	// A sorted row begins with its lower neighbours in that same order, so a cursor into each row
	// always points at the next reverse.
	next := engine.Temporary[int64](c, len(r.Offsets))
	copy(next, r.Offsets)
	c.For(r.Vertices(), r.Vertices()/c.Threads()+1, func(_, first, limit int) {
		for vertex := 0; vertex < limit && (vertex%VertexGrain != 0 || c.Context().Err() == nil); vertex++ {
			place, end := r.Offsets[vertex], r.Offsets[vertex+1]
			place += int64(sort.Search(int(end-place), func(i int) bool {
				return int(r.Targets[arcAt(place+int64(i))]) >= max(first, vertex+1)
			}))
			for ; place < end && int(r.Targets[arcAt(place)]) < limit; place++ {
				upper := r.Targets[arcAt(place)]
				visit(arcAt(place), arcAt(next[upper]))
				next[upper]++
			}
		}
	})
}

// sortedArcs lists each row's arcs by target, and parallel ones by weight.
func (r *Host) sortedArcs(c *engine.Call) []int64 {
	sorted := engine.Temporary[int64](c, len(r.Targets))
	c.For(r.Vertices(), VertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			row := sorted[r.Offsets[vertex]:r.Offsets[vertex+1]]
			for i := range row {
				row[i] = r.Offsets[vertex] + int64(i)
			}
			slices.SortFunc(row, func(a, b int64) int {
				return cmp.Or(cmp.Compare(r.Targets[a], r.Targets[b]), cmp.Compare(r.Weights.At(a), r.Weights.At(b)), cmp.Compare(a, b))
			})
		}
	})
	return sorted
}
