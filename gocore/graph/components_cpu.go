package graph

import (
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/unionfind"
)

const componentGrain = 8 * vertexGrain

func componentsOnCPU(c *engine.Call, r *hostRows, forest unionfind.Forest, symmetric bool) int {
	c.For(len(forest), componentGrain, func(_, first, limit int) { r.plant(forest, first, limit) })
	count := flatten(c, forest)
	if count <= 1 || len(r.targets) == 0 {
		return count
	}
	c.For(len(forest), vertexGrain, func(_, first, limit int) { r.uniteSample(forest, first, limit) })
	if count = flatten(c, forest); count <= 1 || c.Err() != nil {
		return count
	}
	giant := int32(none)
	if symmetric {
		giant = commonestLabel(r, forest)
	}
	c.For(len(forest), vertexGrain, func(_, first, limit int) { r.uniteRest(forest, first, limit, giant) })
	return flatten(c, forest)
}

// plant starts the forest. Pointing at a lower first neighbour is a union that needs no atomic.
func (r *hostRows) plant(forest unionfind.Forest, first, limit int) {
	for vertex := first; vertex < limit; vertex++ {
		parent := int32(vertex)
		if arc := r.offsets[vertex]; arc < r.offsets[vertex+1] && r.keeps(arc) {
			parent = min(parent, r.targets[arc])
		}
		forest[vertex] = parent
	}
}

// uniteSample unites each vertex with the first neighbour that planting did not use. It works in
// stages, whose cache misses overlap.
func (r *hostRows) uniteSample(forest unionfind.Forest, first, limit int) {
	var room [vertexGrain]struct{ vertex, other int32 }
	count := 0
	for vertex := first; vertex < limit; vertex++ {
		room[count].vertex = int32(vertex)
		count += engine.One(r.offsets[vertex] < r.offsets[vertex+1])
	}
	pairs := room[:count]
	for i, p := range pairs {
		pairs[i].other = r.targets[r.offsets[p.vertex]]
	}
	for i, p := range pairs {
		arc := min(r.offsets[p.vertex]+int64(engine.One(p.other < p.vertex)), r.offsets[p.vertex+1]-1)
		if pairs[i].other = p.vertex; r.keeps(arc) {
			pairs[i].other = forest.Parent(r.targets[arc])
		}
	}
	for _, p := range pairs {
		if forest.Parent(p.vertex) != p.other {
			forest.Unite(p.vertex, p.other)
		}
	}
}

// uniteRest unites the vertices outside one component with all their neighbours.
func (r *hostRows) uniteRest(forest unionfind.Forest, first, limit int, skipped int32) {
	var vertices [vertexGrain]int32
	count := 0
	for vertex := int32(first); vertex < int32(limit); vertex++ {
		vertices[count] = vertex
		count += engine.One(forest.Parent(vertex) != skipped) & engine.One(r.offsets[vertex] < r.offsets[vertex+1])
	}
	for _, vertex := range vertices[:count] {
		for arc, end := r.offsets[vertex], r.offsets[vertex+1]; arc < end; arc++ {
			if target := r.targets[arc]; forest.Parent(target) != forest.Parent(vertex) && r.keeps(arc) {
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

func commonestLabel(r *hostRows, labels []int32) int32 {
	votes, best := map[int32]int{}, int32(none)
	for i := range uint64(64) {
		label := labels[r.targets[scramble(i+1)%uint64(len(r.targets))]]
		if votes[label]++; votes[label] > votes[best] {
			best = label
		}
	}
	return best
}
