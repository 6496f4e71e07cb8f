package graph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// onGPU runs cuda/graph/bfs.cu.
func (s search) onGPU(t *csr.Traversal, predecessors mem.Array) {
	job := csr.Job{Rows: s.rows, Reverse: s.in, Sweeps: csr.FindEntering}
	if predecessors.Present() && !s.in.Sorted {
		// A bottom-up step takes the first neighbour that it finds, which must be the lowest.
		job = csr.Job{Rows: s.rows}
	}
	csr.Run[struct{}](t, cuda.Bfs, job, cuda.BfsArgs{
		Frontier: t.Frontier(s.rows), Visited: engine.Ptr[uint32](t.Scratch(mem.Uint32, 2*(s.hops.Len()/32+1))),
		Hops: engine.Ptr[int32](s.hops), Predecessors: engine.Ptr[uint32](predecessors), Ends: s.endsOnGPU(t), MaxDepth: s.maxDepth,
	})
}
