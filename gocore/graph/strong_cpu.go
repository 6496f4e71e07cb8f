package graph

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// visit is a vertex on the path of the depth-first search.
type visit struct {
	nextArc int64
	vertex  int32
	height  uint32 // its place among the open vertices, from 1
}

// strongOnCPU fills the labels, and returns the number of components.
func strongOnCPU(c *engine.Call, r *csr.Host, labels []int32) (count int) {
	const unseen, closed = 0, math.MaxUint32
	// An open vertex has been seen, but has no component yet. Its entry in lowest is the least height
	// of an open vertex that it is known to reach.
	lowest, open := engine.Temporary[uint32](c, len(labels)), engine.Temporary[int32](c, len(labels))[:0]
	path := engine.Temporary[visit](c, len(labels))[:0]
	enter := func(vertex int32) {
		open = append(open, vertex)
		lowest[vertex] = uint32(len(open))
		path = append(path, visit{r.Offsets[vertex], vertex, uint32(len(open))})
	}
	for start, step := 0, 0; start < len(labels) && !c.Interrupted(step); step++ {
		if len(path) == 0 {
			if lowest[start] != unseen {
				start++
				continue
			}
			enter(int32(start))
		}
		at := &path[len(path)-1]
		arc, end, low := at.nextArc, r.Offsets[at.vertex+1], lowest[at.vertex]
		for ; arc < end; arc++ {
			if r.Keeps(arc) {
				reached := lowest[r.Targets[arc]]
				if reached == unseen {
					break
				}
				low = min(low, reached)
			}
		}
		// The search comes back to this arc, and then takes over what its target has reached.
		if at.nextArc, lowest[at.vertex] = arc, low; arc < end {
			enter(r.Targets[arc])
			continue
		}
		if path = path[:len(path)-1]; low == at.height {
			component := open[low-1:]
			label := slices.Min(component)
			for _, vertex := range component {
				labels[vertex], lowest[vertex] = label, closed
			}
			open, count = open[:low-1], count+1
		}
	}
	return count
}
