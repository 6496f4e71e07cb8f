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
	edges []edge // with weights for scores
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

// ranked makes the heap entry for a value that is not negative. The highest comes out first.
func ranked(value float32, item int32) heap.Entry {
	return heap.Entry{Key: uint64(^math.Float32bits(value)), Item: item}
}

func valueOf(entry heap.Entry) float32 { return math.Float32frombits(^uint32(entry.Key)) }

func untangle(c *engine.Call, edges []edge, floor float32, paths *pathSet) {
	if len(edges) == 0 {
		return
	}
	t := newTangle(c, edges, paths)
	var first []heap.Entry
	for hit := range int32(len(t.hits)) {
		if t.hits[hit].incoming == 0 && t.hits[hit].ways > 0 {
			first = append(first, ranked(t.value(hit), hit))
		}
	}

	var path, uncovered []int32
	for starts := heap.NewQueue(c, first); starts.Len() > 0; {
		start := starts.Pop()
		current := ranked(t.value(start.Item), start.Item)
		if valueOf(start) <= floor || t.interrupted {
			return
		}
		if current != start {
			starts.Push(current)
			continue
		}
		path = t.bestPath(path[:0], start.Item)
		uncovered = t.remove(uncovered[:0], path)
		for _, hit := range uncovered {
			starts.Push(ranked(t.oldValue(hit), hit))
		}
	}
}

func newTangle(c *engine.Call, edges []edge, paths *pathSet) *tangle {
	t := &tangle{
		call: c, edges: edges, paths: paths, epoch: 1,
		hits: engine.Temporary[tangledHit](c, len(paths.taken)),
		ways: make(heap.Heap, len(edges)),
	}
	for i, e := range edges {
		if c.Interrupted(i) {
			return &tangle{}
		}
		t.hits[e.inner].ways++
		t.hits[e.outer].incoming++
	}
	total := int32(0)
	for i := range t.hits {
		hit := &t.hits[i]
		hit.firstWay, total, hit.ways = total, total+hit.ways, 0
	}
	// Infinity bounds every value, and equal keys in input order already form a heap.
	for i, e := range edges {
		if c.Interrupted(i) {
			return &tangle{}
		}
		hit := &t.hits[e.inner]
		t.ways[hit.firstWay+hit.ways] = ranked(float32(math.Inf(1)), int32(i))
		hit.ways++
	}
	return t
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

// value brings a hit up to date, and with it every hit on its best path.
func (t *tangle) value(start int32) float32 {
	stack := append(t.stack[:0], start)
	for len(stack) > 0 {
		if t.steps++; t.interrupted || t.call.Interrupted(t.steps) {
			t.interrupted = true
			return 0
		}
		hit := stack[len(stack)-1]
		if ways := t.waysOut(hit); len(ways) > 0 {
			e := t.edges[ways[0].Item]
			if t.paths.taken[e.outer] {
				t.hits[hit].ways = int32(len(ways.Pop()))
				continue
			}
			if t.hits[e.outer].valuedIn != t.epoch {
				stack = append(stack, e.outer)
				continue
			}
			if current := ranked(e.score+t.oldValue(e.outer), ways[0].Item); current != ways[0] {
				ways[0] = current
				ways.FixTop()
				continue
			}
		}
		t.hits[hit].valuedIn = t.epoch
		stack = stack[:len(stack)-1]
	}
	t.stack = stack
	return t.oldValue(start)
}

func (t *tangle) bestPath(path []int32, hit int32) []int32 {
	for t.oldValue(hit) > 0 {
		path = append(path, hit)
		hit = t.edges[t.waysOut(hit)[0].Item].outer
	}
	return append(path, hit)
}

// remove takes a path, and lists the hits that have become starts.
func (t *tangle) remove(uncovered, path []int32) []int32 {
	t.paths.take(path)
	t.epoch++
	for _, hit := range path {
		for _, way := range t.waysOut(hit) {
			outer := t.edges[way.Item].outer
			if t.hits[outer].incoming--; t.hits[outer].incoming == 0 && !t.paths.taken[outer] {
				uncovered = append(uncovered, outer)
			}
		}
	}
	return uncovered
}
