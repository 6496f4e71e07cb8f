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
	kept := 0
	for batch := range slices.Chunk(g.edges, 16*batchSize) {
		if c.Err() != nil {
			return nil
		}
		// Branches would go wrong too often here.
		open := 0
		for _, e := range batch {
			batch[open] = e
			open += engine.One(!taken[e.inner])
		}
		for _, e := range batch[:open] {
			g.edges[kept] = e
			if e.score > options.ThAdd {
				kept++
				continue
			}
			kept += engine.One(e.score >= options.ThMin) &
				engine.One(e.score == g.links[e.inner].bestOut) & engine.One(e.score == g.links[e.outer].bestIn)
		}
	}
	if options.Metric == Length {
		for i := range kept {
			g.edges[i].score = 1
		}
	}
	return g.edges[:kept]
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
