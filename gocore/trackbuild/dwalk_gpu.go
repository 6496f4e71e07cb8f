package trackbuild

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// dwalkOnGPU runs cuda/tracking/dwalk.cu, and returns false if the kernel gave the input back.
func dwalkOnGPU(c *engine.Call, in input, options DWalkOptions) (packedTracks, bool) {
	hits, edges, out := in.radius.Len(), in.scores.Len(), in.roomForTracks(c, options.MinHits)
	engine.Launch(c, cuda.Dwalk, max(hits, edges), cuda.DWalkArgs{
		Grid:        c.Link(),
		Graph:       in.kernelGraph(c, options.ScoreCut),
		Tracks:      out.kernelChains(c),
		ThMin:       options.ThMin,
		ThAdd:       options.ThAdd,
		Floor:       options.floor(),
		UnitWeights: options.Metric == Length,
		MinHits:     int32(options.MinHits),
		Paths:       engine.Scratch[cuda.HitPaths](c, hits),
		Entered:     engine.Scratch[int32](c, hits),
		Kept:        engine.Scratch[cuda.KeptEdge](c, edges),
	})
	return out.awaitKernel(c)
}
