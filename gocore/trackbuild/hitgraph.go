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

// hitLinks holds a hit's only neighbour on either side. It is kept as small as can be, because edges
// reach their hits in random order, and the links of a large event should still fit the cache.
type hitLinks struct {
	successor, predecessor int32 // a hit, none or several
}

// bestScores holds the highest score among the edges that leave a hit, and among those that enter it.
type bestScores struct{ out, in float32 }

// hitGraph is the first step of track building on the CPU, as in cuda/tracking/hit_graph.cuh.
type hitGraph struct {
	links []hitLinks
	edges []edge // those that a later cut might keep, in input order
}

// linkHits checks the event and orients its edges. Edges that score below weakest still link their
// hits, but are not listed.
func linkHits(c *engine.Call, in input, scoreCut, weakest float32) hitGraph {
	source, target := c.ToHost(in.source), c.ToHost(in.target)
	scores, order := mem.Slice[float32](c.ToHost(in.scores)), mem.Slice[float32](c.ToHost(in.order))
	if c.Err() != nil {
		return hitGraph{}
	}
	g := hitGraph{links: engine.Temporary[hitLinks](c, len(order)), edges: engine.Temporary[edge](c, len(scores))[:0]}
	for hit, value := range order {
		if value != value {
			c.Fail(fault.Value("{Radius}[%d] is NaN", hit))
			return hitGraph{}
		}
		g.links[hit] = hitLinks{successor: none, predecessor: none}
	}

	// With fewer edges than hits, few components branch, and knowing which would not pay.
	var branched branchedHits
	if len(scores) > len(order) {
		branched = engine.Temporary[uint64](c, len(order)/64+1)
	}

	// Each step is a short loop over a batch, in which the processor overlaps the cache misses.
	var room [batchSize]edge
	for first := 0; first < len(scores) && c.Err() == nil; first += len(room) {
		var batch []edge
		if source.Type() == mem.Int32 {
			batch = readEdges(c, room[:], first, mem.Slice[int32](source), mem.Slice[int32](target), scores, len(order), scoreCut)
		} else {
			batch = readEdges(c, room[:], first, mem.Slice[int64](source), mem.Slice[int64](target), scores, len(order), scoreCut)
		}
		batch = branched.sift(batch, weakest)
		orient(batch, order)
		g.link(batch, weakest)
		branched.note(batch, g.links)
	}
	branched.markIn(g.links)
	return g
}

// readEdges checks the edges from first on, and fills the batch with those that pass the cut and are
// not loops. They are not yet oriented.
func readEdges[Index int32 | int64](c *engine.Call, batch []edge, first int, source, target []Index, scores []float32, hits int, scoreCut float32) []edge {
	count, kept := min(len(batch), len(scores)-first), 0
	source, target, scores = source[first:][:count], target[first:][:count], scores[first:][:count]
	for i, score := range scores {
		a, b := uint(source[i]), uint(target[i])
		if a >= uint(hits) || b >= uint(hits) || !(score >= 0 && score <= 1) {
			c.Fail(badEdge(first+i, int64(source[i]), int64(target[i]), score, hits))
			return nil
		}
		batch[kept] = edge{int32(a), int32(b), score}
		kept += engine.One(a != b) & engine.One(score > scoreCut)
	}
	return batch[:kept]
}

func orient(batch []edge, order []float32) {
	for i, e := range batch {
		a, b := outwardKey(order[e.inner], uint(e.inner)), outwardKey(order[e.outer], uint(e.outer))
		batch[i].inner, batch[i].outer = int32(min(a, b)), int32(max(a, b))
	}
}

// outwardKey sorts hits by order and then by index. Comparing keys avoids a branch that would go
// wrong half the time. Adding zero turns -0 into 0.
func outwardKey(order float32, hit uint) int64 {
	raw := int32(math.Float32bits(order + 0))
	return int64(raw^(raw>>31&math.MaxInt32))<<32 | int64(hit)
}

func (g *hitGraph) link(batch []edge, weakest float32) {
	links, listed, count := g.links, g.edges[:cap(g.edges)], len(g.edges)
	for _, e := range batch {
		from, to := &links[e.inner], &links[e.outer]
		from.successor = joined(from.successor, e.outer)
		to.predecessor = joined(to.predecessor, e.inner)
		// A branch would often go wrong here, and hold up the cache misses of the next edges.
		listed[count] = e
		count += engine.One(e.score >= weakest)
	}
	g.edges = listed[:count]
}

// withoutTaken drops the edges that leave a hit that has been taken, in place.
func withoutTaken(c *engine.Call, edges []edge, taken []bool) []edge {
	kept := 0
	for i, e := range edges {
		if c.Interrupted(i) {
			return nil
		}
		edges[kept] = e
		kept += engine.One(!taken[e.inner])
	}
	return edges[:kept]
}

// bestOf returns each hit's best scores among some edges.
func bestOf(c *engine.Call, edges []edge, hits int) []bestScores {
	best := engine.Temporary[bestScores](c, hits)
	for i, e := range edges {
		if c.Interrupted(i) {
			break
		}
		best[e.inner].out, best[e.outer].in = max(best[e.inner].out, e.score), max(best[e.outer].in, e.score)
	}
	return best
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
