package trackbuild

import (
	"math"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const (
	none    = -1
	several = -2
)

// batchSize is the number of edges or hits whose links are fetched together, and fit the cache.
const batchSize = 256

// edge points outwards.
type edge struct {
	inner, outer int32
	score        float32
}

// hitLinks is what a hit knows of its edges. It is kept small and in one place, because edges
// reach their hits in random order.
type hitLinks struct {
	successor, predecessor int32 // a hit, none or several
	bestOut, bestIn        float32
}

// hitGraph is the first step of track building on the CPU, as in cuda/tracking/hit_graph.cuh.
type hitGraph struct {
	links []hitLinks
	edges []edge // those that a later cut might keep, in input order
}

// linkHits checks the event and orients its edges. Edges that score below weakest still link their
// hits, but are not listed and are nobody's best.
func linkHits(c *engine.Call, in input, scoreCut, weakest float32) hitGraph {
	source, target := c.ToHost(in.source), c.ToHost(in.target)
	scores, radius := mem.Slice[float32](c.ToHost(in.scores)), mem.Slice[float32](c.ToHost(in.radius))
	if c.Err() != nil {
		return hitGraph{}
	}
	g := hitGraph{links: engine.Temporary[hitLinks](c, len(radius)), edges: engine.Temporary[edge](c, len(scores))[:0]}
	for hit, r := range radius {
		if r != r {
			c.Fail(fault.Value("{Radius}[%d] is NaN", hit))
			return hitGraph{}
		}
		g.links[hit] = hitLinks{successor: none, predecessor: none}
	}

	// Orienting a batch before linking it lets the processor overlap the cache misses of each.
	var batch [batchSize]edge
	for first := 0; first < len(scores) && c.Err() == nil; first += len(batch) {
		var oriented []edge
		if source.Type() == mem.Int32 {
			oriented = orient(c, batch[:], first, mem.Slice[int32](source), mem.Slice[int32](target), scores, radius)
		} else {
			oriented = orient(c, batch[:], first, mem.Slice[int64](source), mem.Slice[int64](target), scores, radius)
		}
		g.link(oriented, scoreCut, weakest)
	}
	return g
}

// orient fills the batch with the edges from first on.
func orient[Index int32 | int64](c *engine.Call, batch []edge, first int, source, target []Index, scores, radius []float32) []edge {
	batch = batch[:min(len(batch), len(scores)-first)]
	source, target, scores = source[first:][:len(batch)], target[first:][:len(batch)], scores[first:][:len(batch)]
	for i := range batch {
		a, b, score := uint(source[i]), uint(target[i]), scores[i]
		if a >= uint(len(radius)) || b >= uint(len(radius)) || !(score >= 0 && score <= 1) {
			c.Fail(badEdge(first+i, int64(source[i]), int64(target[i]), score, len(radius)))
			return nil
		}
		keyA, keyB := outwardKey(radius[a], a), outwardKey(radius[b], b)
		batch[i] = edge{int32(min(keyA, keyB)), int32(max(keyA, keyB)), score}
	}
	return batch
}

// outwardKey orders hits by radius and then index. Comparing keys avoids a branch that would go
// wrong half the time. Adding zero turns -0 into 0.
func outwardKey(radius float32, hit uint) int64 {
	bits := int32(math.Float32bits(radius + 0))
	return int64(bits^(bits>>31&math.MaxInt32))<<32 | int64(hit)
}

func (g *hitGraph) link(batch []edge, scoreCut, weakest float32) {
	for _, e := range batch {
		if e.inner == e.outer || e.score <= scoreCut {
			continue
		}
		from, to := &g.links[e.inner], &g.links[e.outer]
		from.successor = joined(from.successor, e.outer)
		to.predecessor = joined(to.predecessor, e.inner)
		if e.score >= weakest {
			from.bestOut, to.bestIn = max(from.bestOut, e.score), max(to.bestIn, e.score)
			g.edges = append(g.edges, e)
		}
	}
}

// claimBest reports whether an edge has its hit's best score, and is the first to ask. Edges that
// ask in input order thus break ties in favour of the earliest.
func claimBest(best *float32, score float32) bool {
	if score != *best {
		return false
	}
	*best = -1
	return true
}

func joined(link, hit int32) int32 {
	if link == none {
		link = hit
	}
	if link != hit {
		link = several
	}
	return link
}

func badEdge(index int, source, target int64, score float32, hits int) error {
	names := [2]fault.Field{sourceName, targetName}
	for end, hit := range [2]int64{source, target} {
		if hit < 0 {
			return fault.Value("%s[%d] is %d, but indices start at 0", names[end], index, hit)
		}
		if hit >= int64(hits) {
			return fault.Value("%s[%d] is %d, but there are only %d hits", names[end], index, hit, hits)
		}
	}
	if score != score {
		return fault.Value("{Scores}[%d] is NaN", index)
	}
	return fault.Value("{Scores}[%d] is %v, which is outside [0, 1]; was the sigmoid forgotten?", index, score)
}
