package csr

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// RowWeights fills float32 or float64 sums with each row's kept weights, times a scale. Without
// weights it counts the arcs.
func (t *Traversal) RowWeights(r Rows, scale float64, sums mem.Array) {
	if t.OnGPU() {
		job := Job{Rows: r, Sweeps: SumRows}
		if r.Plain() {
			job = Job{Rows: r, OffsetsOnly: true}
		}
		Run[struct{}](t, cuda.RowWeights, job, cuda.RowWeightsArgs{
			Sums: engine.Ptr[byte](sums), Type: cuda.Element(sums.Type()), Scale: scale, AreLengths: r.Plain(),
		})
		return
	}
	rows, to := t.Host(r), WeightsOf(sums)
	t.For(rows.Vertices(), VertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			to.Set(int64(vertex), rows.rowWeight(vertex, scale))
		}
	})
}

func (r *Host) rowWeight(vertex int, scale float64) (sum float64) {
	if r.Plain() {
		return float64(r.Offsets[vertex+1] - r.Offsets[vertex])
	}
	for arc := r.Offsets[vertex]; arc < r.Offsets[vertex+1]; arc++ {
		if r.Keeps(arc) {
			sum += r.Weights.At(arc) * scale
		}
	}
	return sum
}
