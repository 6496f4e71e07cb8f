package trackbuild

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// kernelGraph is the argument of cuda/tracking/hit_graph.cuh.
func (in input) kernelGraph(c *engine.Call, scoreCut float32) cuda.HitGraph {
	return cuda.HitGraph{
		Source:    engine.Integers(c.ToGPU(in.source)),
		Target:    engine.Integers(c.ToGPU(in.target)),
		Scores:    engine.Ptr[float32](c.ToGPU(in.scores)),
		Order:     engine.Ptr[float32](c.ToGPU(in.order)),
		EdgeCount: int32(in.scores.Len()),
		HitCount:  int32(in.order.Len()),
		ScoreCut:  scoreCut,
	}
}

// roomForTracks allocates upper bounds, since the sizes are not known before the only wait.
func (in input) roomForTracks(c *engine.Call, minHits int) packedTracks {
	return roomForTracks(c, in.order.Len(), min(in.order.Len(), 2*in.scores.Len()), minHits)
}

func roomForTracks(c *engine.Call, hits, entries, minHits int) packedTracks {
	return packedTracks{
		offsets: c.NewGPU(mem.Int32, entries/minHits+1),
		hits:    c.NewGPU(mem.Int32, entries),
		labels:  c.NewGPU(mem.Int32, hits),
	}
}

func (p packedTracks) kernelChains(c *engine.Call) cuda.ChainedTracks {
	return cuda.ChainedTracks{
		Chain:   engine.Scratch[cuda.ChainLink](c, p.labels.Len()),
		Offsets: engine.Ptr[int32](p.offsets),
		Hits:    engine.Ptr[int32](p.hits),
		Labels:  engine.Ptr[int32](p.labels),
	}
}

// awaitKernel trims the arrays to the sizes that the kernel reports, if it finished.
func (p packedTracks) awaitKernel(c *engine.Call) (packedTracks, bool) {
	report, outcome := engine.Await[cuda.TrackCounts](c)
	if outcome != cuda.OutcomeDone {
		return packedTracks{}, false
	}
	return packedTracks{p.offsets.Sub(0, int(report.Tracks)+1), p.hits.Sub(0, int(report.Entries)), p.labels}, true
}
