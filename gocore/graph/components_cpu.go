package graph

import (
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/unionfind"
)

func componentsOnCPU(c *engine.Call, r *hostRows, forest unionfind.Forest, symmetric bool) int {
	const sampled, grain = 2, 8 * vertexGrain
	// Pointing at a lower first neighbour is a union that needs no atomic.
	c.For(len(forest), grain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			forest[vertex] = int32(vertex)
			if arc := r.offsets[vertex]; arc < r.offsets[vertex+1] && r.keeps(arc) {
				forest[vertex] = min(int32(vertex), r.targets[arc])
			}
		}
	})
	unite := func(skipped int32, from, to int64) int {
		c.For(len(forest), grain, func(_, first, limit int) {
			for vertex := int32(first); vertex < int32(limit); vertex++ {
				if atomic.LoadInt32(&forest[vertex]) == skipped {
					continue
				}
				begin := r.offsets[vertex]
				for arc := begin + from; arc-begin < to && arc < r.offsets[vertex+1]; arc++ {
					if target := r.targets[arc]; r.keeps(arc) && (arc > begin || target > vertex) {
						forest.Unite(vertex, target)
					}
				}
			}
		})
		return flatten(c, forest)
	}
	count := unite(none, 0, sampled)
	if count == 1 || len(r.targets) == 0 || c.Err() != nil {
		return count
	}
	giant := int32(none)
	if symmetric {
		giant = commonestLabel(r, forest)
	}
	return unite(giant, sampled, int64(len(r.targets)))
}

// flatten points every vertex at its root, and counts the roots.
func flatten(c *engine.Call, forest unionfind.Forest) (roots int) {
	// Parents lie below their children, so one ascending pass does it, at the speed of memory.
	for vertex, parent := range forest {
		if c.Interrupted(vertex) {
			break
		}
		if forest[vertex] = forest[parent]; int(parent) == vertex {
			roots++
		}
	}
	return roots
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
