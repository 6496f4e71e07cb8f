package modulemap

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// listOnGPU guesses how long the list of edges is, and searches again if it is longer.
func (b *builder) listOnGPU() csr.EdgeList {
	const usualListed, leastCapacity, longestCount = 16, 1 << 16, 1 << 27
	c, args := b.call, b.placeOnGPU()
	capacity := min(usualListed*int(args.HitCount)+leastCapacity, longestCount)
	for giveUpAt := longestCount + 1; c.Err() == nil; {
		mark := c.Mark()
		list := csr.EdgeList{Source: c.NewGPU(mem.Int32, capacity), Target: c.NewGPU(mem.Int32, capacity)}
		args.Sources, args.Targets = engine.Ptr[int32](list.Source), engine.Ptr[int32](list.Target)
		args.Capacity, args.GiveUpAt = int64(capacity), uint64(giveUpAt)
		listed := b.searchOnGPU(args)
		if c.Err() == nil && listed <= capacity {
			c.FreeSince(mark, list.Source, list.Target)
			b.admit(listed)
			return list.First(listed)
		}
		c.FreeSince(mark)
		b.admit(listed)
		if capacity = listed; listed >= giveUpAt && c.Err() == nil { // The kernel has stopped counting.
			likely := b.predict()
			b.admit(likely.leastListed)
			capacity = max(listed, likely.listed) / 4 * 5
			giveUpAt = 2 * capacity
		}
	}
	return csr.EdgeList{}
}

// placeOnGPU runs cuda/modulemap/placed_hits.cu, and returns the arguments that every search shares.
func (b *builder) placeOnGPU() cuda.ModuleEdgesArgs {
	c, m, hits := b.call, b.moduleMap, b.hits.count()
	arrays := m.resident
	if !arrays[0].Present() {
		arrays = m.arrays()
	}
	moduleIDs, mapIndex := arrays.onGPU(c)
	placed := cuda.PlacedHits{
		Hits: engine.Scratch[point](c, hits), Phi: engine.Scratch[float32](c, hits), ModuleStarts: engine.Scratch[int32](c, m.NumModules()+1),
	}
	mark := c.Mark()
	engine.Launch(c, cuda.PlaceHits, hits, cuda.PlaceHitsArgs{
		Grid: c.Link(), X: engine.Ptr[float32](c.ToGPU(b.hits.x)), Y: engine.Ptr[float32](c.ToGPU(b.hits.y)),
		Z: engine.Ptr[float32](c.ToGPU(b.hits.z)), Modules: engine.Integers(c.ToGPU(b.hits.modules)),
		ModuleIds: moduleIDs, ModuleCount: int32(m.NumModules()), ConventionSign: m.convention.sign(),
		Sortable: engine.Sortable(c, hits, true), Placed: placed,
	})
	count, outcome := engine.Await[cuda.PlacedCount](c)
	c.FreeSince(mark)
	if c.Err() == nil && (outcome != cuda.OutcomeDone || count.Hits == 0) {
		b.cpuSearchers() // The CPU form finds the cause, and words the error.
	}
	return cuda.ModuleEdgesArgs{
		Grid: c.Link(), Map: mapIndex, Placed: placed, HitCount: int32(count.Hits),
		ConventionSign: m.convention.sign(), MostLinks: int64(m.mostLinks),
	}
}

// searchOnGPU runs cuda/modulemap/module_edges.cu, and returns how many edges it listed or counted.
// The first launch has room for the usual number of partners. A second takes the hits that have more.
func (b *builder) searchOnGPU(args cuda.ModuleEdgesArgs) int {
	const usualPartners, manyPartners = 512, 1 << 13
	c := b.call
	args.IsFinished = engine.Ptr[bool](c.Filled(mem.Bool, int(args.HitCount), 0))
	args.Tally = engine.Ptr[cuda.EdgeTally](c.Filled(mem.Uint64, 2, 0))
	tally := launchSearch(c, args, min(usualPartners, 2*int(args.HitCount)))
	if tally.MostPartners > 0 && tally.Listed < args.GiveUpAt {
		// Such hits take long before they list an edge, so a hopeless graph is refused beforehand.
		if tally.MostPartners > manyPartners {
			b.admit(b.predict().leastListed)
		}
		tally = launchSearch(c, args, int(tally.MostPartners))
	}
	return int(tally.Listed)
}

// launchSearch uses as many warps as a fixed amount of scratch for each hit allows.
func launchSearch(c *engine.Call, args cuda.ModuleEdgesArgs, partners int) cuda.EdgeTally {
	const (
		lanes, mostWarps           = 32, 1 << 13
		bytesOfPartner, bytesOfRun = 32, 8
		bytesForHit, leastBytes    = 320, 16 << 20
	)
	hits, bytesOfWarp := int(args.HitCount), partners*bytesOfPartner+int(args.MostLinks)*bytesOfRun
	warps := max(1, min(hits, mostWarps, max(hits*bytesForHit, leastBytes)/max(bytesOfWarp, 1)))
	mark := c.Mark()
	args.Warps, args.MostPartners, args.Taken = int32(warps), int64(partners), engine.Ptr[uint64](c.Filled(mem.Uint64, 1, 0))
	args.Partners, args.Runs = engine.Scratch[cuda.Partner](c, warps*partners), engine.Scratch[cuda.PartnerRun](c, warps*int(args.MostLinks))
	engine.Launch(c, cuda.ModuleEdges, warps*lanes, args)
	tally, _ := engine.Await[cuda.EdgeTally](c)
	c.FreeSince(mark)
	return tally
}
