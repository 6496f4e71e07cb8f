package graph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

var (
	nearFarKernels = map[mem.Type]cuda.GraphKernel[cuda.SsspArgs]{
		mem.Uint32: cuda.SsspUint32, mem.Float32: cuda.SsspFloat32, mem.Float64: cuda.SsspFloat64,
	}
	treeKernels = map[mem.Type]cuda.GraphKernel[cuda.SsspTreeArgs]{
		mem.Uint32: cuda.SsspTreeUint32, mem.Float32: cuda.SsspTreeFloat32, mem.Float64: cuda.SsspTreeFloat64,
	}
)

// settleOnGPU runs cuda/graph/sssp.cu.
func (s shortestPaths) settleOnGPU(distances mem.Array) {
	defer s.Scope()()
	n := distances.Len()
	farCapacity := n/32 + 16 // Going through a longer list costs more than going through all distances.
	stride := s.stride(8, 3)
	if s.Fetches() {
		// Each step then costs a transfer, so fewer and larger ones are better. Beyond the median
		// weight, the arcs that are fetched twice cost more than that saves.
		stride = max(stride, min(4*stride, s.facts.WeightQuantile(0.5)))
	}
	csr.Run[struct{}](s.Traversal, nearFarKernels[distances.Type()], csr.Job{Rows: s.rows}, cuda.SsspArgs{
		Near: s.Frontier(s.rows), Far: engine.Ptr[int32](s.Scratch(mem.Int32, 2*farCapacity)), FarCapacity: uint32(farCapacity), FarSizes: s.Counts(2),
		QueuedIn: engine.Ptr[uint32](s.Scratch(mem.Uint32, n)), Distances: engine.Ptr[byte](distances),
		Stride: stride, Cutoff: s.cutoff, Ends: s.endsOnGPU(s.Traversal),
	})
}

// treeOnGPU runs cuda/graph/sssp_tree.cu.
func (s shortestPaths) treeOnGPU(distances, predecessors mem.Array) {
	csr.Run[struct{}](s.Traversal, treeKernels[distances.Type()], csr.Job{Rows: s.rows, Sweeps: csr.ForRows}, cuda.SsspTreeArgs{
		Frontier: s.Frontier(s.rows), Distances: engine.Ptr[byte](distances), Predecessors: engine.Ptr[uint32](predecessors),
		Levels: engine.Ptr[int32](s.Scratch(mem.Int32, distances.Len())), Ends: s.endsOnGPU(s.Traversal), Symmetric: !s.facts.Directed,
	})
}
