package graph

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

const (
	bottomUpFromArcShare    = 32
	topDownBelowVertexShare = 64
)

type levelSearch struct {
	call                    *engine.Call
	out, in                 *csr.Host
	hops                    []int32
	visited                 prim.Bitmap // says what the hops do, but is small enough to stay in the cache
	spare                   prim.Bitmap // takes turns with visited in bottom-up levels
	depth, maxDepth, target int32
	shared                  bool // whether several threads run this top-down level

	found [][]int32 // for each thread
	next  *csr.Frontier
	// room is how many more arcs the next frontier may get. With more, the search turns bottom-up,
	// which needs no list of them.
	room atomic.Int64
}

func (s search) onCPU(t *csr.Traversal, predecessors mem.Array) {
	out, in, hops := t.Host(s.rows), t.Host(s.in), mem.Slice[int32](s.hops)
	if t.Err() != nil {
		return
	}
	searchLevels(t.Call, out, in, hops, s)
	if predecessors.Present() && s.in.Sorted {
		findPredecessors(t.Call, in, hops, mem.Slice[int32](predecessors))
	} else if predecessors.Present() {
		offerPredecessors(t.Call, out, hops, mem.Slice[uint32](predecessors))
	}
}

func searchLevels(c *engine.Call, out, in *csr.Host, hops []int32, asked search) {
	s := &levelSearch{
		call: c, out: out, in: in, hops: hops, target: asked.target, maxDepth: asked.maxDepth,
		visited: engine.Temporary[uint64](c, prim.BitmapWords(len(hops))),
		found:   make([][]int32, c.Threads()), next: csr.NewFrontier(c, out),
	}
	mostArcs := int64(math.MaxInt64)
	if len(in.Offsets) > 0 {
		mostArcs = int64(max(len(out.Targets), len(hops)) / bottomUpFromArcShare)
	}
	prim.Fill(c, hops, csr.None)
	for _, source := range asked.sources {
		hops[source] = 0
		s.visited.Set(int64(source))
	}
	s.next.Add(0, asked.sources)

	topDown := s.topDown
	for frontier := csr.NewFrontier(c, out); s.next.Arcs() > 0 && s.goesOn(); {
		if s.next.Arcs() > mostArcs {
			s.next.Clear()
			s.bottomUp()
			continue
		}
		s.depth++
		s.room.Store(mostArcs)
		frontier, s.next = s.next, frontier
		s.shared = frontier.Shared()
		frontier.Expand(c, topDown)
	}
}

func (s *levelSearch) goesOn() bool {
	return s.depth < s.maxDepth && (s.target == csr.None || s.hops[s.target] == csr.None) && s.call.Err() == nil
}

// topDown claims the unvisited targets of some rows. The latest come first, since what lies near
// them is still in the cache.
func (s *levelSearch) topDown(worker int, batch []csr.Span) {
	r, visited, depth, shared := s.out, s.visited, s.depth, s.shared
	found, count := csr.RoomForBatch(&s.found[worker], r), 0
	for _, row := range batch {
		engine.Touch(&r.Targets[row.Begin])
	}
	for _, row := range slices.Backward(batch) {
		for i, target := range r.TargetsOf(row) {
			if visited.Load(target) || !r.Keeps(row.Begin+int64(i)) {
				continue
			}
			if !shared {
				visited[target>>6] |= 1 << (target & 63)
			} else if !visited.Claim(target) {
				continue
			}
			found[count] = target
			count++
		}
	}
	for _, vertex := range found[:count] {
		s.hops[vertex] = depth
		engine.Touch(&r.Offsets[vertex])
	}
	if s.room.Load() >= 0 {
		s.room.Add(-s.next.Add(worker, found[:count]))
	}
}

// bottomUp runs levels while they are large, and lists the last. A visited neighbour of an
// unvisited vertex can only be in the level before, so one bitmap serves as the frontier too.
func (s *levelSearch) bottomUp() {
	const wordGrain = csr.VertexGrain / 64
	if s.spare == nil {
		s.spare = engine.Temporary[uint64](s.call, len(s.visited))
		s.visited[len(s.hops)>>6] |= ^uint64(0) << (len(s.hops) & 63)
	}
	for level := len(s.hops); level > len(s.hops)/topDownBelowVertexShare && s.goesOn(); {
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
			s.next.Add(worker, found)
		}
	})
}

// adopt visits the vertices of some words of the bitmap that have a visited neighbour, and counts
// them. Most need only their first arc. Those are fetched in a loop of their own, where no branch
// stops their cache misses from overlapping.
func (s *levelSearch) adopt(firstWord, limitWord int) (adopted int) {
	var open, nearest [csr.VertexGrain]int32
	r, visited, count := s.in, s.visited, 0
	for word := firstWord; word < limitWord; word++ {
		for unvisited := ^visited[word]; unvisited != 0; unvisited &= unvisited - 1 {
			vertex := word<<6 + bits.TrailingZeros64(unvisited)
			open[count] = int32(vertex)
			count += engine.One(r.Offsets[vertex] < r.Offsets[vertex+1])
		}
	}
	for i, vertex := range open[:count] {
		nearest[i] = r.Targets[r.Offsets[vertex]]
	}
	for i, vertex := range open[:count] {
		arc, limit := r.Offsets[vertex], r.Offsets[vertex+1]
		for neighbour := nearest[i]; ; neighbour = r.Targets[arc] {
			if visited.Has(int64(neighbour)) && r.Keeps(arc) {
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

// findPredecessors needs sorted entering rows, in which the first neighbour that fits is the lowest.
func findPredecessors(c *engine.Call, in *csr.Host, hops, predecessors []int32) {
	c.For(len(hops), csr.VertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			found := int32(csr.None)
			for arc := in.Offsets[vertex]; hops[vertex] > 0 && found == csr.None && arc < in.Offsets[vertex+1]; arc++ {
				if neighbour := in.Targets[arc]; hops[neighbour] == hops[vertex]-1 && in.Keeps(arc) {
					found = neighbour
				}
			}
			predecessors[vertex] = found
		}
	})
}

// offerPredecessors does the same from the leaving rows, in any order, but has to see every arc.
func offerPredecessors(c *engine.Call, r *csr.Host, hops []int32, predecessors []uint32) {
	prim.Fill(c, predecessors, math.MaxUint32)
	r.EachArc(c, func(_ int, vertex int32, arc int64) {
		if target := r.Targets[arc]; hops[vertex] != csr.None && hops[target] == hops[vertex]+1 {
			prim.AtomicMin(&predecessors[target], uint32(vertex))
		}
	})
}
