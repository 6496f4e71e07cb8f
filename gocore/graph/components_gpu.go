package graph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// componentsOnGPU runs cuda/graph/components.cu.
func componentsOnGPU(t *csr.Traversal, rows csr.Rows, labels mem.Array, symmetric bool) int {
	args := cuda.ComponentsArgs{Labels: engine.Ptr[int32](labels), Symmetric: symmetric}
	return int(csr.Run[cuda.ComponentCount](t, cuda.Components, csr.Job{Rows: rows, Sweeps: csr.ForRows}, args).Count)
}
