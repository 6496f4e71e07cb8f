package finder

import (
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// pointOutwards swaps the ends of the edges that point inwards. Each comes with its lower index first,
// and stays so if its hits have the same radius. The track builders order hits in the same way.
func pointOutwards(c *engine.Call, ends, radius mem.Array) {
	edges := ends.Len() / 2
	if c.OnGPU() {
		engine.Launch(c, cuda.PointEdgesOutwards, max(edges, radius.Len()), cuda.PointOutwardsArgs{
			Ends: engine.Ptr[int64](ends), Edges: int64(edges), Radius: engine.Ptr[float32](radius), Hits: int64(radius.Len()),
			Mailbox: c.Link().Mailbox,
		})
		if c.Wait() {
			return
		}
	}
	order := mem.Slice[float32](c.ToHost(radius))
	if hit := slices.IndexFunc(order, func(r float32) bool { return r != r }); hit >= 0 {
		c.Fail(fault.Value("hit %d cannot be ordered, because its {Radius} or its distance from the origin is NaN", hit))
	}
	c.For(edges, 1<<16, func(_, first, limit int) {
		sources, targets := mem.Slice[int64](ends)[:edges], mem.Slice[int64](ends)[edges:]
		for i := first; i < limit; i++ {
			if order[sources[i]] > order[targets[i]] {
				sources[i], targets[i] = targets[i], sources[i]
			}
		}
	})
}

// passingEdges returns the ends of the edges that score above a cut, in their order.
func passingEdges(c *engine.Call, edges hitgraph.Edges, scores mem.Array, cut float32) mem.Array {
	passing, count := c.New(mem.Int32, scores.Len()), 0
	if c.OnGPU() {
		engine.Launch(c, cuda.ListPassingEdges, scores.Len(), cuda.PassingEdgesArgs{
			Grid: c.Link(), Scores: engine.Ptr[float32](scores), Edges: int64(scores.Len()), Cut: cut, Passing: engine.Ptr[int32](passing),
		})
		report, _ := engine.Await[cuda.PassingEdgeCount](c)
		count = int(report.Edges)
	} else if c.Err() == nil {
		for edge, score := range mem.Slice[float32](scores) {
			mem.Slice[int32](passing)[count] = int32(edge)
			count += engine.One(score > cut)
		}
	}
	passing = passing.Sub(0, count)
	return c.Join(c.Gather(mem.Array(edges.Source), passing), c.Gather(mem.Array(edges.Target), passing))
}
