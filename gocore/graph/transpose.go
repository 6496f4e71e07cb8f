package graph

import (
	"errors"
	"slices"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// incoming returns the rows of arcs that enter each vertex. A directed graph builds them on first
// use, where its rows are, and keeps them.
func (g *Graph) incoming(c *engine.Call) rows {
	if !g.directed {
		return g.out
	}
	if g.base != nil && g.base.out.mask.Borrowed() == g.out.mask {
		return g.base.incoming(c)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.in.offsets.Present() {
		onGPU := g.out.offsets.GPU() != nil
		in, err := g.transpose(c, onGPU)
		if onGPU && errors.Is(err, gocore.ErrOutOfMemory) {
			// The GPU's sort takes several times the memory of its result.
			in, err = g.transpose(c, false)
		}
		c.Fail(err)
		g.in, g.owned = in, slices.Concat(g.owned, in.arrays())
	}
	return g.in
}

// transpose is a call of its own, so that its scratch is freed at once and a later failure spares it.
func (g *Graph) transpose(c *engine.Call, onGPU bool) (rows, error) {
	return engine.Within(c, func(c *engine.Call) (rows, error) {
		if c.Locate(g.out.offsets); !onGPU {
			c.FallBack()
			return transposeOnCPU(c, g.out.onHost(c)).each(c.Result), nil
		}
		edges := listEdges(c, g.out, false, g.facts.edges)
		edges.source, edges.target = edges.target, edges.source
		return buildRows(c, edges, g.NumVertices(), false, true).each(c.Result), nil
	})
}

// transposeOnCPU takes little memory beyond its result, since a graph may fill much of the host.
func transposeOnCPU(c *engine.Call, r *hostRows) rows {
	in := rows{offsets: r.inDegreeSums(c)}
	if c.Err() != nil {
		return rows{}
	}
	next := engine.Temporary[int64](c, len(r.offsets))
	copy(next, mem.Slice[int64](in.offsets))
	arcs := int(next[r.vertices()])
	in.targets, in.weights = c.NewHost(mem.Int32, arcs), c.New(r.weights.kind, arcs)
	sources, weights := mem.Slice[int32](in.targets), weightsOf(in.weights)
	r.eachArcByTarget(c, func(source, target int32, arc int64) {
		sources[next[target]] = source
		weights.set(next[target], r.weights.at(arc))
		next[target]++
	})
	return in
}

// inDegreeSums returns the offsets of the transpose.
func (r *hostRows) inDegreeSums(c *engine.Call) mem.Array {
	sums := c.NewHost(mem.Int64, len(r.offsets))
	counts := mem.Slice[int64](sums)
	clear(counts)
	r.eachArcByTarget(c, func(_, target int32, _ int64) { counts[target]++ })
	accumulate(counts)
	return sums
}

// eachArcByTarget visits the kept arcs from all threads. One thread has all arcs that enter a
// vertex, in order. Each reads every arc to find its own, which costs less than scattered writes do.
func (r *hostRows) eachArcByTarget(c *engine.Call, visit func(source, target int32, arc int64)) {
	const leastArcsForAThread = 1 << 16
	threads := min(c.Threads(), len(r.targets)/leastArcsForAThread+1)
	c.For(r.vertices(), r.vertices()/threads+1, func(_, first, limit int) {
		for source := 0; source < r.vertices() && (source%vertexGrain != 0 || c.Context().Err() == nil); source++ {
			begin := r.offsets[source]
			for i, target := range r.targets[begin:r.offsets[source+1]] {
				if arc := begin + int64(i); uint(int(target)-first) < uint(limit-first) && r.keeps(arc) {
					visit(int32(source), target, arc)
				}
			}
		}
	})
}
