package trackbuild

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// dwalkOnGPU runs cuda/tracking/dwalk.cu, and returns false if the kernel gave the input back.
func dwalkOnGPU(c *engine.Call, in input, options DWalkOptions) (packedTracks, bool) {
	hits, edges, out := in.order.Len(), in.scores.Len(), in.roomForTracks(c, options.MinHits)
	baskets := edges/cuda.EdgesForBasket + 1
	engine.Launch(c, cuda.Dwalk, max(hits, edges), cuda.DWalkArgs{
		Grid:        c.Link(),
		Graph:       in.kernelGraph(c, options.ScoreCut),
		Tracks:      out.kernelChains(c),
		ThMin:       options.ThMin,
		ThAdd:       options.ThAdd,
		UnitWeights: options.Metric == Length,
		Rules:       cuda.PathRules{Floor: options.floor(), MinHits: int32(options.MinHits)},
		Edges:       engine.Scratch[cuda.OrientedEdge](c, edges),
		Links:       engine.Scratch[cuda.HitLinks](c, hits),
		Kept:        engine.Scratch[cuda.KeptEdge](c, edges),
		Paths:       engine.Scratch[cuda.HitPaths](c, hits),
		Entered:     engine.Scratch[int32](c, hits),
		Parents:     engine.Scratch[int32](c, hits),
		Numbers:     engine.Scratch[int32](c, hits),
		BasketSizes: engine.Scratch[uint32](c, baskets),
		Baskets:     engine.Scratch[int32](c, baskets*cuda.BasketCapacity),
		MostBaskets: int32(baskets),
	})
	return out.awaitKernel(c)
}
