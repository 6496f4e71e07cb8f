package csr

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// OnGPU returns the ends as a kernel's argument, and uploads them if they are on the host.
func (l EdgeList) OnGPU(c *engine.Call) cuda.EdgeEnds {
	return cuda.EdgeEnds{
		Source: engine.Integers(c.ToGPU(l.Source)), Target: engine.Integers(c.ToGPU(l.Target)), Count: int64(l.Source.Len()),
	}
}

// awaitCount waits for a kernel that reports one number, which is 0 after an error.
func awaitCount(c *engine.Call) int {
	count, _ := engine.Await[cuda.Count](c)
	return int(count.Value)
}

func highestIDOnGPU(c *engine.Call, l EdgeList) uint64 {
	engine.Launch(c, cuda.IdRange, l.Source.Len(), cuda.IdRangeArgs{Grid: c.Link(), Ends: l.OnGPU(c)})
	return uint64(awaitCount(c))
}

func renumberOnGPU(c *engine.Call, l EdgeList) (EdgeList, mem.Array) {
	edges := l.Source.Len()
	ids, positions := c.NewGPU(mem.Int64, 2*edges), c.NewGPU(mem.Int32, 2*edges)
	engine.Launch(c, cuda.Renumber, 2*edges, cuda.RenumberArgs{
		Grid: c.Link(), Ends: l.OnGPU(c), Sortable: engine.Sortable(c, 2*edges, false),
		Ids: engine.Ptr[int64](ids), Positions: engine.Ptr[int32](positions),
	})
	distinct := awaitCount(c)
	if c.Err() != nil {
		return l, mem.Array{}
	}
	return EdgeList{positions.Sub(0, edges), positions.Sub(edges, 2*edges), l.Weights}, c.Shrink(ids, distinct)
}

func countEndsOnGPU(c *engine.Call, l EdgeList, vertices int) int {
	engine.Launch(c, cuda.CountEnds, l.Source.Len(), cuda.CountEndsArgs{
		Grid: c.Link(), Ends: l.OnGPU(c), Occurs: engine.Ptr[uint8](c.Filled(mem.Uint8, vertices, 0)), VertexCount: int32(vertices),
	})
	return awaitCount(c)
}

func surveyListOnGPU(c *engine.Call, l EdgeList) cuda.ListFindings {
	engine.Launch(c, cuda.SurveyList, l.Source.Len(), cuda.SurveyListArgs{
		Grid: c.Link(), Ends: l.OnGPU(c), Weights: engine.Ptr[byte](c.ToGPU(l.Weights)), WeightType: cuda.Element(l.Weights.Type()),
	})
	found, _ := engine.Await[cuda.ListFindings](c)
	return found
}

func sameEndsOnGPU(c *engine.Call, first, second EdgeList, symmetric bool) bool {
	engine.Launch(c, cuda.CompareEnds, first.Source.Len(), cuda.CompareEndsArgs{
		Grid: c.Link(), First: first.OnGPU(c), Second: second.OnGPU(c), Symmetric: symmetric,
	})
	return awaitCount(c) == 0 && c.Err() == nil
}
