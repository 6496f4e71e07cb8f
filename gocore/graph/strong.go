package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// StronglyConnectedComponents finds the largest sets of vertices that can all reach each other.
//
// The CPU makes one depth-first search (Tarjan, 1972; Pearce, 2016). A GPU gives every vertex a
// random key, and spreads the highest keys along the arcs and against them (Alabandi, Sands, Biros
// and Burtscher, 2023). The vertices that get the same key from both sides are a component. An arc
// whose ends got different keys lies in none, so it is dropped, and the others go another round.
func StronglyConnectedComponents(ctx context.Context, dev *device.Device, g *Graph, options ComponentOptions) (Components, error) {
	if g.store() != nil && !g.Directed() {
		return ConnectedComponents(ctx, dev, g, options)
	}
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Components, error) {
		rows, labels, count := g.rows.Out().Unweighted(), t.New(mem.Int32, g.NumVertices()), csr.None
		if t.OnGPU() {
			count = strongOnGPU(t, rows, labels)
		}
		if count == csr.None {
			if t.OnGPU() {
				t.FallBack()
				labels = t.New(mem.Int32, g.NumVertices())
			}
			count = strongOnCPU(t.Call, t.Host(rows), mem.Slice[int32](labels))
		}
		return Components{result(t.Call, labels), count, t.Where(), transfers(t)}, nil
	})
}

// strongOnGPU runs cuda/graph/strong.cu. It returns csr.None if that gives up.
func strongOnGPU(t *csr.Traversal, rows csr.Rows, labels mem.Array) int {
	keys := func() cuda.Ptr[cuda.Keys] { return engine.Ptr[cuda.Keys](t.Scratch(mem.Uint64, labels.Len())) }
	args := cuda.StrongArgs{Highest: keys(), Groups: keys(), Labels: engine.Ptr[uint32](labels)}
	return int(csr.Run[cuda.StrongCount](t, cuda.StrongComponents, csr.Job{Rows: rows, Sweeps: csr.ForRows}, args).Count)
}
