package trackbuild

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// componentsOnGPU runs cuda/tracking/component_tracks.cu, and returns false if the kernel gave the input back.
func componentsOnGPU(c *engine.Call, in input, options ComponentOptions) (packedTracks, bool) {
	hits, out := in.order.Len(), in.roomForTracks(c, options.MinHits)
	engine.Launch(c, cuda.ComponentTracks, max(hits, in.scores.Len()), cuda.ComponentTracksArgs{
		Grid:   c.Link(),
		Graph:  in.kernelGraph(c, options.ScoreCut),
		Tracks: out.kernelGroups(c, engine.Scratch[int32](c, hits), options.MinHits, 1),
	})
	return out.awaitKernel(c)
}

// removeJunctionsOnGPU does the same with cuda/tracking/junction_removal.cu.
func removeJunctionsOnGPU(c *engine.Call, in input, options ComponentOptions) (packedTracks, bool) {
	hits, out := in.order.Len(), in.roomForTracks(c, options.MinHits)
	engine.Launch(c, cuda.JunctionRemoval, max(hits, in.scores.Len()), cuda.JunctionRemovalArgs{
		Grid:    c.Link(),
		Graph:   in.kernelGraph(c, options.ScoreCut),
		Tracks:  out.kernelChains(c),
		MinHits: int32(options.MinHits),
		Best:    engine.Scratch[cuda.BestEdges](c, hits),
	})
	return out.awaitKernel(c)
}
