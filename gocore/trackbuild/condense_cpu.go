package trackbuild

import (
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
)

// onCPU goes through the turns in order, but lets several clusters take their points at once. A
// point starts a cluster if it is free, and is not near the start of a cluster that is still waiting.
func (o condensation) onCPU(c *engine.Call, searchers []spatial.Searcher, clusters []int32) {
	turns, together := o.turns(c), min(8*c.Threads(), 64)
	starts := engine.Temporary[int32](c, len(turns))[:0] // the point that started each cluster
	prim.Fill(c, clusters, none)                         // Until the end, a cluster is known by its place in starts.
	for turn := 0; turn < len(turns) && c.Err() == nil; {
		done := len(starts)
		for ; turn < len(turns) && len(starts) < done+together && !c.Interrupted(turn); turn++ {
			point := turns[turn].index
			isNear := func(start int32) bool { return searchers[0].AreNeighbours(start, point) }
			if clusters[point] == none && !slices.ContainsFunc(starts[done:], isNear) {
				clusters[point], starts = int32(len(starts)), append(starts, point)
			}
		}
		c.For(len(starts)-done, 2, func(worker, first, limit int) {
			for cluster := done + first; cluster < done+limit; cluster++ {
				searchers[worker].Each(starts[cluster], spatial.Walk{Visit: func(neighbour int32) bool {
					takeUnlessTakenEarlier(&clusters[neighbour], int32(cluster))
					return true
				}})
			}
		})
	}
	for point, cluster := range clusters {
		if cluster != none {
			clusters[point] = starts[cluster]
		}
	}
}

// turns lists the points that may start a cluster, in order.
func (o condensation) turns(c *engine.Call) []rankedPoint[float64] {
	beta := withoutNaN(c, "beta", o.beta)
	turns := engine.Temporary[rankedPoint[float64]](c, len(beta))[:0]
	for point, value := range beta {
		if value > o.cut {
			turns = append(turns, rankedPoint[float64]{-value, int32(point)})
		}
	}
	sortRanked(c, turns)
	return turns
}

// takeUnlessTakenEarlier lowers a point's cluster, while other threads may do the same.
func takeUnlessTakenEarlier(ofPoint *int32, cluster int32) {
	for {
		seen := atomic.LoadInt32(ofPoint)
		if seen != none && seen < cluster || atomic.CompareAndSwapInt32(ofPoint, seen, cluster) {
			return
		}
	}
}
