package graph

import (
	"cmp"
	"context"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// PropagationOptions are the settings of LabelPropagation.
type PropagationOptions struct {
	// MaxIterations is the most rounds. Zero means 10.
	MaxIterations int
}

// LabelPropagation is LDBC Graphalytics' CDLP. Labels start as positions. In each round all
// vertices at once take the most frequent label among their neighbours, the smallest on a tie.
// An arc counts from both ends. Loops, repeats and weights are ignored.
func LabelPropagation(ctx context.Context, dev *device.Device, g *Graph, options PropagationOptions) (Communities, error) {
	if options.MaxIterations < 0 {
		return Communities{}, fault.Value("{PropagationOptions.MaxIterations} must be positive, not %d", options.MaxIterations)
	}
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Communities, error) {
		rows, propagate := g.rows.Neighbours(t.Call), propagateOnCPU
		if t.OnGPU() {
			propagate = propagateOnGPU
		}
		labels := t.New(mem.Int32, g.NumVertices())
		if t.Err() == nil {
			propagate(t, rows, labels, cmp.Or(options.MaxIterations, 10))
		}
		return Communities{Labels: result(t.Call, labels), Device: t.Where(), Transfers: transfers(t)}, nil
	})
}

// propagateOnGPU runs cuda/graph/propagation.cu.
func propagateOnGPU(t *csr.Traversal, rows csr.Rows, labels mem.Array, rounds int) {
	csr.Run[struct{}](t, cuda.PropagateLabels, csr.Job{Rows: rows}, cuda.PropagationArgs{
		Tally: t.Tally(rows, labels.Len(), mem.Uint32), Labels: engine.Ptr[int32](labels),
		Best: engine.Ptr[uint64](t.Scratch(mem.Uint64, labels.Len())), MostRounds: int64(rounds),
	})
}
