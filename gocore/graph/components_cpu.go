package graph

import (
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
	"github.com/trackgraph/trackgraph/gocore/internal/unionfind"
)

const componentGrain = 8 * csr.VertexGrain

func componentsOnCPU(t *csr.Traversal, rows csr.Rows, labels mem.Array, symmetric bool) int {
	c, r, forest := t.Call, t.Host(rows), unionfind.Forest(mem.Slice[int32](labels))
	c.For(len(forest), componentGrain, func(_, first, limit int) { plant(r, forest, first, limit) })
	count := flatten(c, forest)
	if count <= 1 || len(r.Targets) == 0 {
		return count
	}
	c.For(len(forest), csr.VertexGrain, func(_, first, limit int) { uniteSample(r, forest, first, limit) })
	if count = flatten(c, forest); count <= 1 || c.Err() != nil {
		return count
	}
	giant := int32(csr.None)
	if symmetric {
		giant = commonestLabel(r, forest)
	}
	c.For(len(forest), csr.VertexGrain, func(_, first, limit int) { uniteRest(r, forest, first, limit, giant) })
	return flatten(c, forest)
}

// plant starts the forest. Pointing at a lower first neighbour is a union that needs no atomic.
func plant(r *csr.Host, forest unionfind.Forest, first, limit int) {
	for vertex := first; vertex < limit; vertex++ {
		parent := int32(vertex)
		if arc := r.Offsets[vertex]; arc < r.Offsets[vertex+1] && r.Keeps(arc) {
			parent = min(parent, r.Targets[arc])
		}
		forest[vertex] = parent
	}
}

// uniteSample unites each vertex with the first neighbour that planting did not use. It works in
// stages, whose cache misses overlap.
func uniteSample(r *csr.Host, forest unionfind.Forest, first, limit int) {
	var room [csr.VertexGrain]struct{ vertex, other int32 }
	count := 0
	for vertex := first; vertex < limit; vertex++ {
		room[count].vertex = int32(vertex)
		count += engine.One(r.Offsets[vertex] < r.Offsets[vertex+1])
	}
	pairs := room[:count]
	for i, p := range pairs {
		pairs[i].other = r.Targets[r.Offsets[p.vertex]]
	}
	for i, p := range pairs {
		arc := min(r.Offsets[p.vertex]+int64(engine.One(p.other < p.vertex)), r.Offsets[p.vertex+1]-1)
		if pairs[i].other = p.vertex; r.Keeps(arc) {
			pairs[i].other = forest.Parent(r.Targets[arc])
		}
	}
	for _, p := range pairs {
		if forest.Parent(p.vertex) != p.other {
			forest.Unite(p.vertex, p.other)
		}
	}
}

// uniteRest unites the vertices outside one component with all their neighbours.
func uniteRest(r *csr.Host, forest unionfind.Forest, first, limit int, skipped int32) {
	var vertices [csr.VertexGrain]int32
	count := 0
	for vertex := int32(first); vertex < int32(limit); vertex++ {
		vertices[count] = vertex
		count += engine.One(forest.Parent(vertex) != skipped) & engine.One(r.Offsets[vertex] < r.Offsets[vertex+1])
	}
	for _, vertex := range vertices[:count] {
		for arc, end := r.Offsets[vertex], r.Offsets[vertex+1]; arc < end; arc++ {
			if target := r.Targets[arc]; forest.Parent(target) != forest.Parent(vertex) && r.Keeps(arc) {
				forest.Unite(vertex, target)
			}
		}
	}
}

// flatten points every vertex at its root, and counts the roots.
func flatten(c *engine.Call, forest unionfind.Forest) int {
	var roots atomic.Int64
	c.For(len(forest), componentGrain, func(_, first, limit int) { roots.Add(int64(forest.Flatten(first, limit))) })
	return int(roots.Load())
}

// commonestLabel guesses the largest component from the targets of a few arcs.
func commonestLabel(r *csr.Host, labels []int32) int32 {
	votes, best := map[int32]int{}, int32(csr.None)
	for i := range uint64(64) {
		label := labels[r.Targets[prim.Scramble(i+1)%uint64(len(r.Targets))]]
		if votes[label]++; votes[label] > votes[best] {
			best = label
		}
	}
	return best
}
