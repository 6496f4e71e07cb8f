package graph

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

const (
	bottomUpFromArcShare    = 32
	topDownBelowVertexShare = 64
)

type levelSearch struct {
	call    *engine.Call
	out, in *hostRows
	hops    []int32
	visited bitmap // stays in the cache where the hops would not
	spare   bitmap // visited, a bottom-up level later or earlier
	depth   int32
	shared  bool // whether several threads run this top-down level

	found [][]int32 // for each thread
	next  *hostFrontier
	// room is the arcs that the next frontier may still get. Beyond them the search turns bottom-up,
	// which needs no list.
	room atomic.Int64
}

func searchOnCPU(c *engine.Call, out, in *hostRows, hops []int32, source, maxDepth int32) {
	s := &levelSearch{
		call: c, out: out, in: in, hops: hops,
		visited: engine.Temporary[uint64](c, bitmapWords(len(hops))),
		found:   make([][]int32, c.Threads()), next: newHostFrontier(c, out),
	}
	mostArcs := int64(math.MaxInt64)
	if len(in.offsets) > 0 {
		mostArcs = int64(max(len(out.targets), len(hops)) / bottomUpFromArcShare)
	}
	fill(c, hops, none)
	hops[source] = 0
	s.visited.set(int64(source))
	s.next.add(0, []int32{source})

	topDown := s.topDown
	for frontier := newHostFrontier(c, out); s.next.arcs() > 0 && s.depth < maxDepth && c.Err() == nil; {
		if s.next.arcs() > mostArcs {
			s.next.clear()
			s.bottomUp(maxDepth)
			continue
		}
		s.depth++
		s.room.Store(mostArcs)
		frontier, s.next = s.next, frontier
		s.shared = frontier.shared()
		frontier.expand(c, topDown)
	}
}

// topDown claims the unvisited targets of some rows. The latest come first, since what lies near
// them is still in the cache.
func (s *levelSearch) topDown(worker int, batch []span) {
	r, visited, depth, shared := s.out, s.visited, s.depth, s.shared
	found, count := roomForBatch(&s.found[worker], r), 0
	for _, row := range batch {
		engine.Touch(&r.targets[row.begin])
	}
	for _, row := range slices.Backward(batch) {
		for i, target := range r.targetsOf(row) {
			if visited.load(target) || !r.keeps(row.begin+int64(i)) {
				continue
			}
			if !shared {
				visited[target>>6] |= 1 << (target & 63)
			} else if !visited.claim(target) {
				continue
			}
			found[count] = target
			count++
		}
	}
	for _, vertex := range found[:count] {
		s.hops[vertex] = depth
		engine.Touch(&r.offsets[vertex])
	}
	if s.room.Load() >= 0 {
		s.room.Add(-s.next.add(worker, found[:count]))
	}
}

// bottomUp runs levels while they are large, and lists the last. A visited neighbour of an
// unvisited vertex can only be in the level before, so one bitmap serves as the frontier too.
func (s *levelSearch) bottomUp(maxDepth int32) {
	const wordGrain = vertexGrain / 64
	if s.spare == nil {
		s.spare = engine.Temporary[uint64](s.call, len(s.visited))
		s.visited[len(s.hops)>>6] |= ^uint64(0) << (len(s.hops) & 63)
	}
	for level := len(s.hops); level > len(s.hops)/topDownBelowVertexShare && s.depth < maxDepth && s.call.Err() == nil; {
		s.depth++
		var found atomic.Int64
		s.call.For(len(s.visited), 4*wordGrain, func(_, first, limit int) {
			copy(s.spare[first:limit], s.visited[first:limit])
			count := 0
			for word := first; word < limit; word += wordGrain {
				count += s.adopt(word, min(word+wordGrain, limit))
			}
			found.Add(int64(count))
		})
		s.visited, s.spare, level = s.spare, s.visited, int(found.Load())
	}
	s.call.For(len(s.visited), 64*wordGrain, func(worker, first, limit int) {
		for word := first; word < limit; word++ {
			found := make([]int32, 0, 64)
			for fresh := s.visited[word] &^ s.spare[word]; fresh != 0; fresh &= fresh - 1 {
				found = append(found, int32(word<<6+bits.TrailingZeros64(fresh)))
			}
			s.next.add(worker, found)
		}
	})
}

// adopt visits the vertices of some words of the bitmap that have a visited neighbour, and counts
// them. Most need only their first arc. Those are fetched in a loop of their own, where no branch
// stops their cache misses from overlapping.
func (s *levelSearch) adopt(firstWord, limitWord int) (adopted int) {
	var open, nearest [vertexGrain]int32
	r, visited, count := s.in, s.visited, 0
	for word := firstWord; word < limitWord; word++ {
		for unvisited := ^visited[word]; unvisited != 0; unvisited &= unvisited - 1 {
			vertex := word<<6 + bits.TrailingZeros64(unvisited)
			open[count] = int32(vertex)
			count += engine.One(r.offsets[vertex] < r.offsets[vertex+1])
		}
	}
	for i, vertex := range open[:count] {
		nearest[i] = r.targets[r.offsets[vertex]]
	}
	for i, vertex := range open[:count] {
		arc, limit := r.offsets[vertex], r.offsets[vertex+1]
		for neighbour := nearest[i]; ; neighbour = r.targets[arc] {
			if visited.has(int64(neighbour)) && r.keeps(arc) {
				s.hops[vertex] = s.depth
				s.spare[vertex>>6] |= 1 << (vertex & 63)
				adopted++
				break
			}
			if arc++; arc == limit {
				break
			}
		}
	}
	return adopted
}

func treeOnCPU(c *engine.Call, r *hostRows, hops []int32, predecessors []uint32) {
	r.eachArc(c, func(_ int, vertex int32, arc int64) {
		if target := r.targets[arc]; hops[vertex] != none && hops[target] == hops[vertex]+1 {
			atomicMin(&predecessors[target], uint32(vertex))
		}
	})
}
