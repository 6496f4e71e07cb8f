package graph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// onGPU runs cuda/graph/triangles.cu.
func (k corners) onGPU() int {
	c, n := k.Call, k.rows.Vertices()
	upward := cuda.Upward{Rows: engine.Scratch[cuda.UpwardRow](c, n), Arcs: engine.Scratch[uint32](c, k.rows.Arcs()/2)}
	rows := k.rows.OnGPU(c)
	engine.Launch(c, cuda.Orient, k.rows.Threads(), cuda.OrientArgs{
		Grid: c.Link(), Rows: rows, Upward: upward, Degrees: engine.Scratch[uint32](c, n),
		BeforeRuns: engine.Scratch[int64](c, k.rows.Arcs()/cuda.RunArcs+1),
	})
	c.InStages(n, k.stageSize(1<<26), func(first, limit int) {
		args := cuda.FindTrianglesArgs{Upward: upward, First: int32(first), Limit: int32(limit), Next: k.Counts(1), Counts: engine.Ptr[uint64](k.triangles)}
		engine.Launch(c, cuda.FindTriangles, 32*(limit-first), args)
		if k.twoWay != k.triangles {
			args.Next, args.Counts, args.OnlyTwoWay = k.Counts(1), engine.Ptr[uint64](k.twoWay), true
			engine.Launch(c, cuda.FindTriangles, 32*(limit-first), args)
		}
		c.Wait()
	})
	engine.Launch(c, cuda.Cluster, n, cuda.ClusterArgs{
		Grid: c.Link(), Rows: rows, Triangles: engine.Ptr[uint64](k.triangles), TwoWay: engine.Ptr[uint64](k.twoWay), Clustering: engine.Ptr[float64](k.clustering),
	})
	sum, _ := engine.Await[cuda.CornerSum](c)
	return int(sum.Value)
}
