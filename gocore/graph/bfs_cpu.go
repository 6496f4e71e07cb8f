package graph

import (
	"math/bits"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

const (
	bottomUpFromArcShare    = 32
	topDownBelowVertexShare = 64
)

// outboxes holds what each thread has found in one step, a cache line apart.
type outboxes[T any] []struct {
	items []T
	_     [40]byte
}

func (o outboxes[T]) drain(into []T) []T {
	for i := range o {
		into, o[i].items = append(into, o[i].items...), o[i].items[:0]
	}
	return into
}

// frontierGrain makes a step wake other threads only if it has enough arcs to pay for that.
func frontierGrain(r *hostRows, vertices int, arcs int64) int {
	const worthSharing, piece = 1 << 15, 1 << 12
	if arcs < worthSharing {
		return r.vertices() + 1
	}
	return int(int64(vertices)*piece/arcs) + 1
}

func (r *hostRows) arcsOf(vertices []int32) (arcs int64) {
	for _, vertex := range vertices {
		arcs += r.offsets[vertex+1] - r.offsets[vertex]
	}
	return arcs
}

type levelSearch struct {
	call    *engine.Call
	out, in *hostRows
	hops    []int32
	found   outboxes[int32]
	depth   int32
}

func searchOnCPU(c *engine.Call, out, in *hostRows, hops []int32, source, maxDepth int32) {
	for i := range hops {
		hops[i] = none
	}
	hops[source] = 0
	s := levelSearch{call: c, out: out, in: in, hops: hops, found: make(outboxes[int32], c.Threads())}
	for frontier := []int32{source}; len(frontier) > 0 && s.depth < maxDepth && c.Err() == nil; {
		arcs := out.arcsOf(frontier)
		if len(in.offsets) > 0 && arcs > int64(max(len(out.targets), len(hops))/bottomUpFromArcShare) {
			frontier = s.bottomUp(frontier[:0], maxDepth)
		} else {
			s.topDown(frontier, arcs)
			frontier = s.found.drain(frontier[:0])
		}
	}
}

func (s *levelSearch) topDown(frontier []int32, arcs int64) {
	s.depth++
	grain := frontierGrain(s.out, len(frontier), arcs)
	alone := grain >= len(frontier)
	s.call.For(len(frontier), grain, func(worker, first, limit int) {
		r, hops, depth, found := s.out, s.hops, s.depth, s.found[worker].items
		for _, vertex := range frontier[first:limit] {
			begin := r.offsets[vertex]
			for i, target := range r.targets[begin:r.offsets[vertex+1]] {
				if atomic.LoadInt32(&hops[target]) != none || !r.keeps(begin+int64(i)) {
					continue
				}
				if alone {
					hops[target] = depth
				} else if !atomic.CompareAndSwapInt32(&hops[target], none, depth) {
					continue
				}
				found = append(found, target)
			}
		}
		s.found[worker].items = found
	})
}

// bottomUp runs levels while they are large, and lists the last. A visited neighbour of an
// unvisited vertex can only be in the level before, so one bitmap serves as the frontier too.
func (s *levelSearch) bottomUp(frontier []int32, maxDepth int32) []int32 {
	const wordGrain = vertexGrain / 64
	vertices := len(s.hops)
	visited, next := make(bitmap, bitmapWords(vertices)), make(bitmap, bitmapWords(vertices))
	s.call.For(vertices, 64*vertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			visited[vertex>>6] |= uint64(uint32(^s.hops[vertex])>>31) << (vertex & 63)
		}
	})
	visited[vertices>>6] |= ^uint64(0) << (vertices & 63)

	for level := vertices; level > vertices/topDownBelowVertexShare && s.depth < maxDepth && s.call.Err() == nil; {
		s.depth++
		var found atomic.Int64
		s.call.For(len(visited), wordGrain, func(_, first, limit int) {
			count := 0
			for word := first; word < limit; word++ {
				reached := s.adopt(word, visited)
				next[word], count = visited[word]|reached, count+bits.OnesCount64(reached)
			}
			found.Add(int64(count))
		})
		visited, next, level = next, visited, int(found.Load())
	}
	for word := range visited {
		for fresh := visited[word] &^ next[word]; fresh != 0; fresh &= fresh - 1 {
			frontier = append(frontier, int32(word<<6+bits.TrailingZeros64(fresh)))
		}
	}
	return frontier
}

// adopt visits those of 64 vertices that have a visited neighbour, and returns their bits.
func (s *levelSearch) adopt(word int, visited bitmap) (reached uint64) {
	r := s.in
	for open := ^visited[word]; open != 0; open &= open - 1 {
		vertex := word<<6 + bits.TrailingZeros64(open)
		for arc, limit := r.offsets[vertex], r.offsets[vertex+1]; arc < limit; arc++ {
			if visited.has(int64(r.targets[arc])) && r.keeps(arc) {
				s.hops[vertex], reached = s.depth, reached|open&-open
				break
			}
		}
	}
	return reached
}

func treeOnCPU(c *engine.Call, r *hostRows, hops []int32, predecessors []uint32) {
	r.eachArc(c, func(_ int, vertex int32, arc int64) {
		target := r.targets[arc]
		if hops[vertex] == none || hops[target] != hops[vertex]+1 {
			return
		}
		for seen := atomic.LoadUint32(&predecessors[target]); uint32(vertex) < seen; seen = atomic.LoadUint32(&predecessors[target]) {
			atomic.CompareAndSwapUint32(&predecessors[target], seen, uint32(vertex))
		}
	})
}
