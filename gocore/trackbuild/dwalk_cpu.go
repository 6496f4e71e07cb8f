package trackbuild

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

func dwalkOnCPU(c *engine.Call, in input, options DWalkOptions) packedTracks {
	g := linkHits(c, in, options.ScoreCut, min(options.ThMin, options.ThAdd))
	if c.Err() != nil {
		return packedTracks{}
	}
	paths := newPathSet(len(g.links), options.MinHits)
	takeChains(c, g.links, paths)
	untangle(c, strongEdges(c, g, paths.taken, options), options.floor(), paths)
	return paths.pack(c)
}

// takeChains takes the components that have no branch. Such a component is a chain, so walking
// from every hit without a predecessor finds them all, and no hit is passed twice.
func takeChains(c *engine.Call, links []hitLinks, paths *pathSet) {
	var chain []int32
	steps := 0
	for first, start := range links {
		if start.predecessor != none || start.successor < 0 {
			continue
		}
		chain = append(chain[:0], int32(first))
		hit := start.successor
		for ; hit >= 0 && links[hit].predecessor != several; hit = links[hit].successor {
			chain = append(chain, hit)
			if steps++; c.Interrupted(steps) {
				return
			}
		}
		if hit == none {
			paths.take(chain)
		}
	}
}

// strongEdges applies the max-add cut in place, and replaces scores by weights.
func strongEdges(c *engine.Call, g hitGraph, taken []bool, options DWalkOptions) []edge {
	kept := g.edges[:0]
	for i, e := range g.edges {
		if c.Interrupted(i) {
			return nil
		}
		if taken[e.inner] {
			continue
		}
		if e.score > options.ThAdd ||
			e.score >= options.ThMin && e.score == g.links[e.inner].bestOut && e.score == g.links[e.outer].bestIn {
			if options.Metric == Length {
				e.score = 1
			}
			kept = append(kept, e)
		}
	}
	return kept
}
