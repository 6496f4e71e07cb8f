package csr

import (
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// transposeOnCPU takes little memory beyond its result, since a graph may fill much of the host.
func transposeOnCPU(c *engine.Call, r *Host) Rows {
	in := Rows{Offsets: r.inDegreeSums(c), Sorted: true}
	if c.Err() != nil {
		return Rows{}
	}
	next := engine.Temporary[int64](c, len(r.Offsets))
	copy(next, mem.Slice[int64](in.Offsets))
	arcs := int(next[r.Vertices()])
	in.Targets, in.Weights = c.NewHost(mem.Int32, arcs), c.New(r.Weights.Type, arcs)
	sources, weights := mem.Slice[int32](in.Targets), WeightsOf(in.Weights)
	r.eachArcByTarget(c, func(source, target int32, arc int64) {
		sources[next[target]] = source
		weights.Set(next[target], r.Weights.At(arc))
		next[target]++
	})
	return in
}

// inDegreeSums returns the offsets of the transpose.
func (r *Host) inDegreeSums(c *engine.Call) mem.Array {
	sums := c.NewHost(mem.Int64, len(r.Offsets))
	counts := mem.Slice[int64](sums)
	clear(counts)
	r.eachArcByTarget(c, func(_, target int32, _ int64) { counts[target]++ })
	prim.Accumulate(counts)
	return sums
}

// eachArcByTarget visits the kept arcs from all threads. One thread has all arcs that enter a
// vertex, in order. Every thread reads every arc to find its own, which costs less than
// scattered writes from all threads would.
func (r *Host) eachArcByTarget(c *engine.Call, visit func(source, target int32, arc int64)) {
	const leastArcsForAThread = 1 << 16
	threads := min(c.Threads(), len(r.Targets)/leastArcsForAThread+1)
	c.For(r.Vertices(), r.Vertices()/threads+1, func(_, first, limit int) {
		for source := 0; source < r.Vertices() && (source%VertexGrain != 0 || c.Context().Err() == nil); source++ {
			begin := r.Offsets[source]
			for i, target := range r.Targets[begin:r.Offsets[source+1]] {
				if arc := begin + int64(i); uint(int(target)-first) < uint(limit-first) && r.Keeps(arc) {
					visit(int32(source), target, arc)
				}
			}
		}
	})
}
