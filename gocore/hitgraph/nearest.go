package hitgraph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
)

// KNNGraph gives each point a directed edge from each of its k nearest neighbours.
//
// The layout is that of torch_cluster's knn_graph: an edge's source is the neighbour, and its
// target is the point. The edges are sorted by target, and each point's nearest neighbour comes
// first. A tie goes to the lower index. A point is not its own neighbour, so it has fewer than k
// edges if its event has k points or fewer.
func KNNGraph(ctx context.Context, dev *device.Device, points Points, k int) (EdgeIndex, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (EdgeIndex, error) {
		if k < 1 {
			c.Fail(fault.Value("k is %d, but must be at least 1", k))
		}
		q := spatial.NewQuery(c, spatial.Points(points), spatial.Points{}, math.Inf(1))
		switch most := min(k, q.Targets.Count); {
		case c.Err() != nil || q.IsEmpty():
			return deliver(c, c.New(mem.Int64, 0)), c.Err()
		case c.OnGPU():
			return deliver(c, nearestOnGPU(c, q, most)), nil
		default:
			return deliver(c, nearestOnCPU(c, q.OnHost(c), most)), nil
		}
	})
}

// roomForNearest allocates the result of KNNGraph, unless it is too large.
func roomForNearest(c *engine.Call, edges int) mem.Array {
	csr.AdmitEdges(c, edges, 16, fault.Value("lower k"))
	return c.New(mem.Int64, 2*edges)
}

func nearestOnCPU(c *engine.Call, q spatial.HostQuery, most int) mem.Array {
	if c.Err() != nil {
		return mem.Array{}
	}
	firstEdges := engine.Temporary[int64](c, q.Queries.Count)
	for point := 0; point < len(firstEdges); {
		first, limit := q.TargetsOf(int32(point))
		for ; point < limit; point++ {
			firstEdges[point] = int64(min(most, limit-first-1))
		}
	}
	edges := prim.Accumulate(firstEdges)
	index := roomForNearest(c, int(edges))
	searchers, ends := q.Searchers(c), mem.Slice[int64](index)
	c.For(q.Queries.Count, 16, func(worker, first, limit int) {
		s := &searchers[worker]
		for turn := first; turn < limit; turn++ {
			point := s.QueryAt(turn)
			for rank, neighbour := range s.Nearest(point, most) {
				edge := firstEdges[point] + int64(rank)
				ends[edge], ends[edges+edge] = int64(neighbour), int64(point)
			}
		}
	})
	return index
}
