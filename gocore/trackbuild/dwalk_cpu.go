package trackbuild

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

func dwalkOnCPU(c *engine.Call, in input, options DWalkOptions) packedTracks {
	g := linkHits(c, in, options.ScoreCut, min(options.ThMin, options.ThAdd))
	if c.Err() != nil {
		return packedTracks{}
	}
	paths := newPathSet(c, len(g.links))
	paths.takeChains(c, g.links, 0)

	// The cut leaves mostly chains, and a chain of positive weights is its own best path.
	strong := strongEdges(c, withoutTaken(c, g.edges, paths.taken), len(g.links), options)
	relink(c, g.links, strong)
	paths.takeChains(c, g.links, int32(options.floor())+2)

	untangle(c, withoutTaken(c, strong, paths.taken), options.floor(), paths)
	return paths.pack(c, options.MinHits)
}

// strongEdges applies the max-add cut in place, and replaces scores by weights.
func strongEdges(c *engine.Call, edges []edge, hits int, options DWalkOptions) []edge {
	best, kept := bestOf(c, edges, hits), 0
	for i, e := range edges {
		if c.Interrupted(i) {
			return nil
		}
		// Branches would go wrong too often here.
		isBest := engine.One(e.score == best[e.inner].out) & engine.One(e.score == best[e.outer].in)
		edges[kept] = e
		kept += engine.One(e.score > options.ThAdd) | isBest&engine.One(e.score >= options.ThMin)
	}
	if options.Metric == Length {
		for i := range kept {
			edges[i].score = 1
		}
	}
	return edges[:kept]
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
