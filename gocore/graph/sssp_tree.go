package graph

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// tree returns predecessors that form a tree of shortest paths, and depend on nothing but the graph.
//
// An arc is tight if it lies on a shortest path. A vertex takes the lowest of the nearer vertices
// that have a tight arc to it. Where arcs add no distance, some vertices have none. A breadth-first
// search over such arcs then attaches those, so that they cannot form a cycle.
func (s shortestPaths) tree(distances mem.Array) mem.Array {
	predecessors := s.New(mem.Int32, distances.Len())
	switch {
	case s.Err() != nil:
	case s.OnGPU():
		s.treeOnGPU(distances, predecessors)
	case distances.Type() == mem.Uint32:
		treeOnCPU(s, mem.Slice[uint32](distances), mem.Slice[uint32](predecessors))
	case distances.Type() == mem.Float32:
		treeOnCPU(s, mem.Slice[float32](distances), mem.Slice[uint32](predecessors))
	default:
		treeOnCPU(s, mem.Slice[float64](distances), mem.Slice[uint32](predecessors))
	}
	return predecessors
}

// noPredecessor has the bits of -1, and is above every index.
const noPredecessor = math.MaxUint32

func treeOnCPU[D prim.Word](s shortestPaths, distances []D, predecessors []uint32) {
	r, unreached := s.Host(s.rows), unreachedOf[D]()
	prim.Fill(s.Call, predecessors, noPredecessor)
	r.EachArc(s.Call, func(_ int, from int32, arc int64) {
		to, length := r.Targets[arc], D(r.Weights.At(arc))
		if !s.facts.Directed {
			// Taken backwards, most arcs of a hub are too long to need a look at their other end.
			if from, to = to, from; length > distances[to] {
				return
			}
		}
		if start, end := distances[from], distances[to]; start < end && start+length == end && end != unreached {
			prim.AtomicMin(&predecessors[to], uint32(from))
		}
	})

	attached := func(vertex int32) bool {
		if predecessors[vertex] != noPredecessor || distances[vertex] != 0 {
			return predecessors[vertex] != noPredecessor
		}
		_, isSource := slices.BinarySearch(s.sources, vertex)
		return isSource
	}
	detached := 0
	for vertex, distance := range distances {
		detached += engine.One(distance != unreached && !attached(int32(vertex)))
	}
	if detached == 0 {
		return
	}
	queue := engine.Temporary[int32](s.Call, len(distances))[:0]
	for vertex := range int32(len(distances)) {
		if attached(vertex) {
			queue = append(queue, vertex)
		}
	}
	// Each level is sorted, so the first vertex that reaches another is the lowest.
	for next, levelEnd := 0, len(queue); next < len(queue) && !s.Interrupted(next); next++ {
		if next == levelEnd {
			slices.Sort(queue[next:])
			levelEnd = len(queue)
		}
		from := queue[next]
		for arc, start := r.Offsets[from], distances[from]; arc < r.Offsets[from+1]; arc++ {
			to := r.Targets[arc]
			if start+D(r.Weights.At(arc)) == start && distances[to] == start && !attached(to) && r.Keeps(arc) {
				predecessors[to], queue = uint32(from), append(queue, to)
			}
		}
	}
}
