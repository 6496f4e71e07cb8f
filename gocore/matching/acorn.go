package matching

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

// countAsAcorn rewrites the event as acorn sees it, and then matches as usual.
func countAsAcorn(c *engine.Call, in input, options Options) Report {
	leftovers := len(in.offsets) - 1
	in.offsets, in.hits = oneTrackForEachHit(c, in)
	in.noiseIsParticle, in.weight = true, reals{}
	if in.target != nil {
		// Noise fails every cut in acorn, because it has no properties to cut on.
		target := engine.Temporary[bool](c, len(in.target))
		for hit, isMarked := range in.target {
			target[hit] = isMarked && !in.noise.Holds(in.particleID[hit])
		}
		in.target = target
	}
	report := match(c, in, options)
	if positions := report.ByTrack.Position; len(positions) > 0 && int(positions[len(positions)-1]) == leftovers {
		positions[len(positions)-1] = -1
	}
	return report
}

// oneTrackForEachHit leaves each hit on the first track that lists it, and makes one more track of
// the hits that are left over.
func oneTrackForEachHit(c *engine.Call, in input) (offsets, hits []int32) {
	taken := engine.Temporary[bool](c, len(in.particleID))
	offsets, hits = engine.Temporary[int32](c, len(in.offsets)+1)[:1], engine.Temporary[int32](c, len(taken))[:0]
	for t := range len(in.offsets) - 1 {
		for _, hit := range in.entries(t) {
			if !taken[hit] {
				taken[hit], hits = true, append(hits, hit)
			}
		}
		offsets = append(offsets, int32(len(hits)))
	}
	for hit, isTaken := range taken {
		if !isTaken {
			hits = append(hits, int32(hit))
		}
	}
	return append(offsets, int32(len(hits))), hits
}
