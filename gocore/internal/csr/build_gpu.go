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

func buildOnGPU(c *engine.Call, l EdgeList, layout Layout) Rows {
	arcs := l.Source.Len()
	if layout.Symmetric {
		arcs *= 2
	}
	r := Rows{
		Offsets: c.NewGPU(mem.Int64, layout.Vertices+1), Targets: c.NewGPU(mem.Int32, arcs),
		Weights: c.New(layout.weightType(l.Weights), arcs), Sorted: true,
	}
	engine.Launch(c, cuda.BuildRows, max(arcs, min(layout.Vertices, 256)), cuda.BuildRowsArgs{
		Grid: c.Link(), Ends: l.OnGPU(c), Weights: engine.Ptr[byte](c.ToGPU(l.Weights)), WeightType: cuda.Element(l.Weights.Type()),
		Sortable: engine.Sortable(c, arcs, l.Weights.Present()), VertexCount: int32(layout.Vertices),
		Symmetric: layout.Symmetric, DropLoops: layout.DropLoops, Repeats: layout.Repeats,
		Offsets: engine.Ptr[int64](r.Offsets), Targets: engine.Ptr[int32](r.Targets),
		ArcWeights: engine.Ptr[byte](r.Weights), ArcWeightType: cuda.Element(r.Weights.Type()),
	})
	arcs = awaitCount(c)
	r.Targets, r.Weights = c.Shrink(r.Targets, arcs), c.Shrink(r.Weights, arcs)
	return r
}

func (r Rows) edgeOrder(c *engine.Call, symmetric bool) cuda.EdgeOrder {
	return cuda.EdgeOrder{Rows: r.OnGPU(c), Symmetric: symmetric, EdgesBefore: engine.Scratch[int64](c, r.Arcs()/cuda.RunArcs+1)}
}

func listEdgesOnGPU(c *engine.Call, r Rows, symmetric bool, to EdgeList) {
	engine.Launch(c, cuda.ListEdges, r.Arcs(), cuda.ListEdgesArgs{
		Grid: c.Link(), Order: r.edgeOrder(c, symmetric),
		Sources: engine.Ptr[int32](to.Source), Targets: engine.Ptr[int32](to.Target), Weights: engine.Ptr[byte](to.Weights),
	})
}
