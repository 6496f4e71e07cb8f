package trackbuild

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// walkthroughOnGPU runs cuda/tracking/walkthrough.cu, and returns false if the kernel gave the input back.
func walkthroughOnGPU(c *engine.Call, in input, options WalkthroughOptions) (packedTracks, bool) {
	hits, edges, out := in.order.Len(), in.scores.Len(), in.roomForTracks(c, options.MinHits)
	engine.Launch(c, cuda.Walkthrough, max(hits, edges), cuda.WalkthroughArgs{
		Grid:       c.Link(),
		Graph:      in.kernelGraph(c, options.ScoreCut),
		Tracks:     out.kernelChains(c),
		ThMin:      options.ThMin,
		ThAdd:      options.ThAdd,
		MinHits:    int32(options.MinHits),
		Edges:      engine.Scratch[cuda.OrientedEdge](c, edges),
		Links:      engine.Scratch[cuda.HitLinks](c, hits),
		BestWays:   engine.Scratch[uint64](c, hits),
		Ways:       engine.Scratch[cuda.Way](c, edges),
		Hits:       engine.Scratch[cuda.WalkedHit](c, hits),
		Parents:    engine.Scratch[int32](c, hits),
		Components: engine.Scratch[cuda.WalkedComponent](c, hits),
	})
	return out.awaitKernel(c)
}
