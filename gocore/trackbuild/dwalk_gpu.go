package trackbuild

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// dwalkOnGPU runs cuda/dwalk.cu, and returns false if the kernel gave the input back.
func dwalkOnGPU(c *engine.Call, in input, options DWalkOptions) (packedTracks, bool) {
	hits, edges := in.radius.Len(), in.scores.Len()
	// The sizes are not known before the only wait, so these are upper bounds.
	entries := min(hits, 2*edges)
	out := packedTracks{
		offsets: c.NewGPU(mem.Int32, entries/options.MinHits+1),
		hits:    c.NewGPU(mem.Int32, entries),
		labels:  c.NewGPU(mem.Int32, hits),
	}
	engine.Launch(c, cuda.Dwalk, max(hits, edges), cuda.DWalkArgs{
		Grid: c.Link(),
		Graph: cuda.HitGraph{
			Source:    engine.Integers(c.ToGPU(in.source)),
			Target:    engine.Integers(c.ToGPU(in.target)),
			Scores:    engine.Ptr[float32](c.ToGPU(in.scores)),
			Radius:    engine.Ptr[float32](c.ToGPU(in.radius)),
			EdgeCount: int32(edges),
			HitCount:  int32(hits),
			ScoreCut:  options.ScoreCut,
			Edges:     engine.Scratch[cuda.OrientedEdge](c, edges),
			Links:     engine.Scratch[cuda.HitLinks](c, hits),
		},
		Tracks: cuda.ChainedTracks{
			Chain:   engine.Scratch[cuda.ChainLink](c, hits),
			Offsets: engine.Ptr[int32](out.offsets),
			Hits:    engine.Ptr[int32](out.hits),
			Labels:  engine.Ptr[int32](out.labels),
		},
		ThMin:       options.ThMin,
		ThAdd:       options.ThAdd,
		Floor:       options.floor(),
		UnitWeights: options.Metric == Length,
		MinHits:     int32(options.MinHits),
		Paths:       engine.Scratch[cuda.HitPaths](c, hits),
		Entered:     engine.Scratch[int32](c, hits),
		Kept:        engine.Scratch[cuda.KeptEdge](c, edges),
	})
	report, err := c.Wait()
	if err != nil || report.Outcome != cuda.OutcomeDone {
		return packedTracks{}, false
	}
	out.offsets = out.offsets.Sub(0, int(report.Counts[0])+1)
	out.hits = out.hits.Sub(0, int(report.Counts[1]))
	return out, true
}
