package graph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// peelOnGPU runs cuda/graph/cores.cu.
func peelOnGPU(t *csr.Traversal, rows csr.Rows, degrees, cores mem.Array) {
	csr.Run[struct{}](t, cuda.Peel, csr.Job{Rows: rows}, cuda.PeelArgs{
		Removed: t.Frontier(rows), Degrees: engine.Ptr[int32](degrees), Cores: engine.Ptr[int32](cores),
	})
}
