package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// PropagationOptions are the settings of LabelPropagation.
type PropagationOptions struct {
	// MaxIterations is the most rounds. The default is AsNeeded, which stands for 10 if Synchronous.
	MaxIterations int
	// Synchronous selects LDBC Graphalytics' CDLP: in each round all vertices change at once, and the
	// smallest label wins a tie. That never converges on a star or any other bipartite graph.
	Synchronous bool
	// KeepZeros uses every field as it is. Otherwise a field that is zero or false gets its default.
	KeepZeros bool
}

// DefaultPropagationOptions runs until no label changes.
func DefaultPropagationOptions() PropagationOptions {
	return PropagationOptions{MaxIterations: AsNeeded, KeepZeros: true}
}

// LabelPropagation finds communities by letting each vertex take the most frequent label among its
// neighbours (Raghavan, Albert and Kumara, 2007). Labels start as indices. An arc counts from both
// ends. Loops, repeats and weights are ignored. The answer is the same on every run and device.
//
// In the first round every vertex takes the label of the lowest degree among itself and its neighbours.
// That unites a clique, and keeps a hub's label from flooding the graph. Each later round deals the
// vertices into a few turns by a hash, and those of one turn change at once. For four rounds the
// smallest label wins a tie, which merges the fragments of a community.
//
// After that a vertex changes only if another label has more votes than its own. Such a change adds to
// the edges within communities, unless a neighbour changes in the same turn. The hash differs in each
// round and the number of turns slowly grows, so neighbours cannot swap their labels for ever.
func LabelPropagation(ctx context.Context, dev *device.Device, g *Graph, options PropagationOptions) (Communities, error) {
	options = defaults.Fill(options, DefaultPropagationOptions())
	switch {
	case options.MaxIterations == AsNeeded && options.Synchronous:
		options.MaxIterations = 10
	case options.MaxIterations == AsNeeded || options.MaxIterations > engine.MaxLength:
		options.MaxIterations = engine.MaxLength
	case options.MaxIterations <= 0:
		return Communities{}, fault.Value("{PropagationOptions.MaxIterations} must be positive, not %d", options.MaxIterations)
	}
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Communities, error) {
		rows, propagate := g.rows.Neighbours(t.Call), options.onCPU
		if t.OnGPU() {
			propagate = options.onGPU
		}
		labels := t.New(mem.Int32, g.NumVertices())
		converged := t.Err() == nil && propagate(t, rows, labels)
		return Communities{Labels: result(t.Call, labels), Converged: converged, Device: t.Where(), Transfers: transfers(t)}, nil
	})
}

// onGPU runs cuda/graph/propagation.cu.
func (o PropagationOptions) onGPU(t *csr.Traversal, rows csr.Rows, labels mem.Array) (converged bool) {
	return csr.Run[cuda.PropagationReport](t, cuda.PropagateLabels, csr.Job{Rows: rows}, cuda.PropagationArgs{
		Tally: t.Tally(rows, labels.Len(), mem.Uint32), Labels: engine.Ptr[int32](labels),
		Best: engine.Ptr[uint64](t.Scratch(mem.Uint64, labels.Len())), MostRounds: int32(o.MaxIterations), Synchronous: o.Synchronous,
	}).Converged
}
