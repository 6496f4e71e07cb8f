package trackbuild

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

func dwalkOnCPU(c *engine.Call, in input, options DWalkOptions) packedTracks {
	g := linkHits(c, in, options.ScoreCut, min(options.ThMin, options.ThAdd))
	if c.Err() != nil {
		return packedTracks{}
	}
	paths := newPathSet(c, len(g.links))
	paths.takeChains(c, g.links, 0)

	// The cut leaves mostly chains, and a chain of positive weights is its own best path.
	strong := strongEdges(c, g, paths.taken, options)
	relink(c, g.links, strong)
	paths.takeChains(c, g.links, int32(options.floor())+2)

	tangled := slices.DeleteFunc(strong, func(e edge) bool { return paths.taken[e.inner] })
	untangle(c, tangled, options.floor(), paths)
	return paths.pack(c, options.MinHits)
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

// relink makes the links describe the given edges alone. An edge of weight 0 counts as a branch.
func relink(c *engine.Call, links []hitLinks, edges []edge) {
	for hit := range links {
		links[hit] = hitLinks{successor: none, predecessor: none}
	}
	for i, e := range edges {
		if c.Interrupted(i) {
			return
		}
		from, to := &links[e.inner], &links[e.outer]
		from.successor, to.predecessor = joined(from.successor, e.outer), joined(to.predecessor, e.inner)
		if e.score == 0 {
			from.successor = several
		}
	}
}
