package trackbuild

import (
	"math"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/heap"
)

// tangle takes the best path of the whole graph again and again, which gives the same tracks as
// doing so in each component.
//
// Values only fall as hits are removed, so an old value is an upper bound. The starts wait in a
// queue under their old values, as do the edges that leave each hit, and only what comes to the top
// is valued anew. That keeps hubs and long components near-linear.
type tangle struct {
	call  *engine.Call
	hits  []tangledHit
	ways  heap.Heap // for each hit, a heap of the edges that leave it
	paths *pathSet
	epoch int32 // counts the paths that were taken, from 1
	stack []int32

	steps       int
	interrupted bool
}

type tangledHit struct {
	firstWay, ways int32
	incoming       int32
	valuedIn       int32 // the epoch in which its best way was last confirmed
}

// keyOf makes the heap key for a value that is not negative. The highest comes out first.
func keyOf(value float32) uint64 { return uint64(^math.Float32bits(value)) }

func valueOf(entry heap.Entry) float32 { return math.Float32frombits(^uint32(entry.Key)) }

// A way is the heap entry of an edge, and leads to its Item. Its Tie holds the edge's index, so
// that the earliest wins, and below that its weight.
func newWay(position int, e edge) heap.Entry {
	return heap.Entry{Tie: uint64(position)<<32 | uint64(math.Float32bits(e.score)), Item: e.outer}
}

func (t *tangle) keyThrough(way heap.Entry) uint64 {
	return keyOf(math.Float32frombits(uint32(way.Tie)) + t.oldValue(way.Item))
}

func newTangle(c *engine.Call, edges []edge, paths *pathSet) *tangle {
	t := &tangle{
		call: c, paths: paths, epoch: 1,
		hits: engine.Temporary[tangledHit](c, len(paths.taken)), ways: engine.Temporary[heap.Entry](c, len(edges)),
	}
	t.stack = t.hitList()
	return t
}

// untangle takes the paths of edges that have weights for scores.
func untangle(c *engine.Call, edges []edge, floor float32, paths *pathSet) {
	if len(edges) == 0 {
		return
	}
	t := newTangle(c, edges, paths)
	path, uncovered := t.hitList(), t.hitList()
	sources := t.group(edges, uncovered)
	t.valueAll(append(path, sources...))
	first := engine.Temporary[heap.Entry](c, len(sources))
	for i, hit := range sources {
		first[i] = t.asStart(hit)
	}
	for starts := heap.NewQueue(c, first); starts.Len() > 0 && !t.stopped(); {
		start := starts.Pop()
		if valueOf(start) <= floor {
			return
		}
		waiting := append(uncovered, start.Item)
		if t.update(start.Item); t.asStart(start.Item) == start && !t.interrupted {
			waiting = t.remove(uncovered, t.bestPath(path, start.Item))
		}
		for _, hit := range waiting {
			if t.oldValue(hit) > floor {
				starts.Push(t.asStart(hit))
			}
		}
	}
}

// hitList returns an empty list with room for every hit that has an edge.
func (t *tangle) hitList() []int32 {
	return engine.Temporary[int32](t.call, min(len(t.hits), 2*len(t.ways)))[:0]
}

func (t *tangle) asStart(hit int32) heap.Entry {
	return heap.Entry{Key: keyOf(t.oldValue(hit)), Tie: uint64(hit), Item: hit}
}

// stopped counts a step of work, and reports whether the call has failed.
func (t *tangle) stopped() bool {
	t.steps++
	t.interrupted = t.interrupted || t.call.Interrupted(t.steps)
	return t.interrupted
}

// group gives each hit its ways, and lists the hits that no edge enters. It goes by the edges, since
// most hits of an event have none left.
func (t *tangle) group(edges []edge, sources []int32) []int32 {
	for _, e := range edges {
		if t.stopped() {
			return nil
		}
		t.hits[e.inner].ways-- // negative until the hit has its place
		t.hits[e.outer].incoming++
	}
	placed := int32(0)
	for i, e := range edges {
		if t.stopped() {
			return nil
		}
		hit := &t.hits[e.inner]
		if count := -hit.ways; count > 0 {
			hit.firstWay, hit.ways, placed = placed, 0, placed+count
			if hit.incoming == 0 {
				sources = append(sources, e.inner)
			}
		}
		t.ways[hit.firstWay+hit.ways] = newWay(i, e)
		hit.ways++
	}
	return sources
}

// valueAll extends the sources to an order in which every edge leads forwards, and values the hits
// from its end. It returns that order.
func (t *tangle) valueAll(order []int32) []int32 {
	for i := 0; i < len(order) && !t.stopped(); i++ {
		for _, way := range t.waysOut(order[i]) {
			// Until it is valued, a hit counts the edges that have reached it.
			outer := &t.hits[way.Item]
			if outer.valuedIn++; outer.valuedIn == outer.incoming {
				order = append(order, way.Item)
			}
		}
	}
	for i := len(order) - 1; i >= 0 && !t.stopped(); i-- {
		ways := t.waysOut(order[i])
		for j, way := range ways {
			ways[j].Key = t.keyThrough(way)
		}
		ways.Init()
		t.hits[order[i]].valuedIn = t.epoch
	}
	return order
}

func (t *tangle) waysOut(hit int32) heap.Heap {
	return t.ways[t.hits[hit].firstWay:][:t.hits[hit].ways]
}

func (t *tangle) oldValue(hit int32) float32 {
	if t.hits[hit].ways == 0 {
		return 0
	}
	return valueOf(t.ways[t.hits[hit].firstWay])
}

// update brings a hit's value up to date, and with it that of every hit on its best path.
func (t *tangle) update(start int32) {
	for stack := append(t.stack, start); len(stack) > 0 && !t.stopped(); {
		hit := stack[len(stack)-1]
		if ways := t.waysOut(hit); len(ways) > 0 {
			outer := ways[0].Item
			if t.paths.taken[outer] {
				t.hits[hit].ways = int32(len(ways.Pop()))
				continue
			}
			if t.hits[outer].valuedIn != t.epoch {
				stack = append(stack, outer)
				continue
			}
			if current := t.keyThrough(ways[0]); current != ways[0].Key {
				ways[0].Key = current
				ways.FixTop()
				continue
			}
		}
		t.hits[hit].valuedIn = t.epoch
		stack = stack[:len(stack)-1]
	}
}

func (t *tangle) bestPath(path []int32, hit int32) []int32 {
	for t.oldValue(hit) > 0 {
		path = append(path, hit)
		hit = t.waysOut(hit)[0].Item
	}
	return append(path, hit)
}

// remove takes a path, and lists the hits that have become starts.
func (t *tangle) remove(uncovered, path []int32) []int32 {
	t.paths.take(path)
	t.epoch++
	for _, hit := range path {
		for _, way := range t.waysOut(hit) {
			outer := way.Item
			if t.hits[outer].incoming--; t.hits[outer].incoming == 0 && !t.paths.taken[outer] {
				uncovered = append(uncovered, outer)
			}
		}
	}
	return uncovered
}
