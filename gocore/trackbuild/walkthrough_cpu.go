package trackbuild

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

func walkthroughOnCPU(c *engine.Call, in input, options WalkthroughOptions) packedTracks {
	const shortestComponent = 3
	g := linkHits(c, in, options.ScoreCut, min(options.ThMin, options.ThAdd))
	if c.Err() != nil {
		return packedTracks{}
	}
	paths := newPathSet(c, len(g.links))
	paths.takeChains(c, g.links, shortestComponent)

	// The cut leaves mostly chains, and the first hit of a chain would take all of it.
	kept := waysOnward(c, withoutTaken(c, g.edges, paths.taken), len(g.links), options)
	relink(c, g.links, kept)
	paths.takeChains(c, g.links, 0)

	takeTurns(c, withoutTaken(c, kept, paths.taken), paths)
	return paths.pack(c, options.MinHits)
}

// waysOnward cuts the edges of the hits that are still free, in place. Each edge that is kept gets
// the weight 1, because only the length of a path counts.
func waysOnward(c *engine.Call, edges []edge, hits int, options WalkthroughOptions) []edge {
	best, kept := bestOf(c, edges, hits), edges[:0]
	for i, e := range edges {
		if c.Interrupted(i) {
			break
		}
		if isBest := claimBest(&best[e.inner].out, e.score); e.score > options.ThAdd || isBest && e.score >= options.ThMin {
			kept = append(kept, edge{e.inner, e.outer, 1})
		}
	}
	return kept
}

// takeTurns lets each hit take its longest free path, after all the hits that lead to it.
func takeTurns(c *engine.Call, edges []edge, paths *pathSet) {
	if len(edges) == 0 {
		return
	}
	t := newTangle(c, edges, paths)
	sources, path := t.group(edges, t.hitList()), t.hitList()
	t.dropRepeatedWays()
	for _, hit := range t.valueAll(sources) {
		if paths.taken[hit] {
			continue
		}
		if t.update(hit); t.stopped() {
			return
		}
		if t.oldValue(hit) > 0 {
			paths.take(t.bestPath(path, hit))
			t.epoch++
		}
	}
}

// dropRepeatedWays keeps the first edge between two hits. A repeat would delay the outer hit's turn.
func (t *tangle) dropRepeatedWays() {
	lastEnteredFrom := engine.Temporary[int32](t.call, len(t.hits)) // a hit plus one
	for inner := range int32(len(t.hits)) {
		if t.hits[inner].ways < 2 || t.stopped() {
			continue
		}
		ways, kept := t.waysOut(inner), int32(0)
		for _, way := range ways {
			if lastEnteredFrom[way.Item] == inner+1 {
				t.hits[way.Item].incoming--
				continue
			}
			lastEnteredFrom[way.Item], ways[kept] = inner+1, way
			kept++
		}
		t.hits[inner].ways = kept
	}
}
