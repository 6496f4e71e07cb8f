package trackbuild

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/unionfind"
)

func componentsOnCPU(c *engine.Call, in input, options ComponentOptions) packedTracks {
	in.order = c.ToHost(in.order)
	order := mem.Slice[float32](in.order)
	roots := componentRoots(c, linkHits(c, in, options.ScoreCut, 0))
	if c.Err() != nil {
		return packedTracks{}
	}
	innermost := engine.Temporary[int32](c, len(roots)) // by root, which comes before the other hits
	for hit, root := range roots {
		if int(root) == hit || order[hit] < order[innermost[root]] {
			innermost[root] = int32(hit)
		}
	}
	out := packGroups(c, roots, innermost, options.MinHits)

	const tracksInPiece = 1 << 14
	offsets, hits := mem.Slice[int32](out.offsets), mem.Slice[int32](out.hits)
	keys := engine.Temporary[int64](c, len(hits))
	c.For(len(offsets)-1, tracksInPiece, func(_, first, limit int) {
		for entry := offsets[first]; entry < offsets[limit]; entry++ {
			keys[entry] = outwardKey(order[hits[entry]], uint(hits[entry]))
		}
		for t := first; t < limit; t++ {
			slices.Sort(keys[offsets[t]:offsets[t+1]])
		}
	})
	for entry, key := range keys {
		hits[entry] = int32(key)
	}
	return out
}

// componentRoots returns the least hit of each hit's component.
func componentRoots(c *engine.Call, g hitGraph) []int32 {
	forest := unionfind.Forest(engine.Temporary[int32](c, len(g.links)))
	for hit := range forest {
		forest[hit] = int32(hit)
	}
	for i, e := range g.edges {
		if c.Interrupted(i) {
			return nil
		}
		forest.Unite(e.inner, e.outer)
	}
	forest.Flatten(0, len(forest))
	return forest
}

func removeJunctionsOnCPU(c *engine.Call, in input, options ComponentOptions) packedTracks {
	g := linkHits(c, in, options.ScoreCut, 0)
	best, kept := bestOf(c, g.edges, len(g.links)), g.edges[:0]
	for i, e := range g.edges {
		if c.Interrupted(i) {
			break
		}
		leaves, enters := claimBest(&best[e.inner].out, e.score), claimBest(&best[e.outer].in, e.score)
		if leaves && enters {
			kept = append(kept, edge{e.inner, e.outer, 1})
		}
	}
	if c.Err() != nil {
		return packedTracks{}
	}
	relink(c, g.links, kept)
	paths := newPathSet(c, len(g.links))
	paths.takeChains(c, g.links, 0)
	return paths.pack(c, options.MinHits)
}
