package graph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

func (l edgeList) ends(c *engine.Call) cuda.EdgeEnds {
	return cuda.EdgeEnds{
		Source: engine.Integers(c.ToGPU(l.source)), Target: engine.Integers(c.ToGPU(l.target)), Count: int64(l.source.Len()),
	}
}

func sortable(c *engine.Call, count int, withValues bool) cuda.Sortable {
	// A launch for count threads has at most this many warps, its last block included.
	warps := min(count/32+32, cuda.MaxSortingWarps)
	s := cuda.Sortable{
		Keys: engine.Scratch[uint64](c, count), SpareKeys: engine.Scratch[uint64](c, count),
		Bins: engine.Scratch[int64](c, cuda.Radix*warps), Count: int64(count),
	}
	if withValues {
		s.Values, s.SpareValues = engine.Scratch[float64](c, count), engine.Scratch[float64](c, count)
	}
	return s
}

// reportedCount waits for a kernel that reports one number, which is 0 after an error.
func reportedCount(c *engine.Call) int {
	report, err := c.Wait()
	if err != nil {
		return 0
	}
	return int(report.Counts[0])
}

func highestIDOnGPU(c *engine.Call, l edgeList) uint64 {
	engine.Launch(c, cuda.IdRange, l.source.Len(), cuda.IdRangeArgs{Grid: c.Link(), Ends: l.ends(c)})
	return uint64(reportedCount(c))
}

func renumberOnGPU(c *engine.Call, l edgeList) (edgeList, mem.Array) {
	edges := l.source.Len()
	ids, positions := c.NewGPU(mem.Int64, 2*edges), c.NewGPU(mem.Int32, 2*edges)
	engine.Launch(c, cuda.Renumber, 2*edges, cuda.RenumberArgs{
		Grid: c.Link(), Ends: l.ends(c), Sortable: sortable(c, 2*edges, false),
		Ids: engine.Ptr[int64](ids), Positions: engine.Ptr[int32](positions),
	})
	distinct := reportedCount(c)
	if c.Err() != nil {
		return l, mem.Array{}
	}
	return edgeList{positions.Sub(0, edges), positions.Sub(edges, 2*edges), l.weights}, c.Shrink(ids, distinct)
}

func buildRowsOnGPU(c *engine.Call, l edgeList, vertices int, symmetric, keepRepeats bool) rows {
	arcs := l.source.Len()
	if symmetric {
		arcs *= 2
	}
	r := rows{offsets: c.NewGPU(mem.Int64, vertices+1), targets: c.NewGPU(mem.Int32, arcs), weights: c.New(l.weights.Type(), arcs)}
	engine.Launch(c, cuda.BuildRows, max(arcs, min(vertices, 256)), cuda.BuildRowsArgs{
		Grid: c.Link(), Ends: l.ends(c), Weights: rows{weights: l.weights}.onGPU(c),
		Sortable: sortable(c, arcs, l.weights.Present()), VertexCount: int32(vertices),
		Symmetric: symmetric, KeepRepeats: keepRepeats,
		Offsets: engine.Ptr[int64](r.offsets), Targets: engine.Ptr[int32](r.targets), ArcWeights: engine.Ptr[byte](r.weights),
	})
	arcs = reportedCount(c)
	r.targets, r.weights = c.Shrink(r.targets, arcs), c.Shrink(r.weights, arcs)
	return r
}

func listEdgesOnGPU(c *engine.Call, r rows, symmetric bool, to edgeList) {
	engine.Launch(c, cuda.ListEdges, r.arcs(), cuda.ListEdgesArgs{
		Grid: c.Link(), Rows: r.onGPU(c), Symmetric: symmetric,
		Sources: engine.Ptr[int32](to.source), Targets: engine.Ptr[int32](to.target), Weights: engine.Ptr[byte](to.weights),
	})
}
