package graph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// onGPU runs cuda/graph/pagerank.cu.
func (w walk) onGPU(t *csr.Traversal) (iterations int, converged bool) {
	n, precision := w.ranks.Len(), w.ranks.Type()
	upload := func(distribution mem.Array) cuda.Ptr[float64] {
		if !distribution.Present() {
			return 0
		}
		there := t.Scratch(mem.Float64, n)
		t.Upload(there, distribution.Bytes())
		return engine.Ptr[float64](there)
	}
	args := cuda.PageRankArgs{
		Restart: upload(w.restart), Start: upload(w.start), Dangling: upload(w.dangling), Slots: engine.Ptr[int32](w.slots),
		Ranks: engine.Ptr[byte](w.ranks), Portions: engine.Ptr[byte](w.outgoing), Shares: engine.Ptr[byte](t.Scratch(precision, 2*n)),
		WeightScale: w.weightScale, Alpha: w.Alpha, Tolerance: w.Tolerance, MaxIterations: int32(w.MaxIterations),
	}
	kernel := cuda.PageRankFloat32
	if precision == mem.Float64 {
		kernel = cuda.PageRankFloat64
	}
	report := csr.Run[cuda.PageRankReport](t, kernel, csr.Job{Rows: w.in, Sweeps: csr.SumRows}, args)
	return int(report.Iterations), report.Converged
}
