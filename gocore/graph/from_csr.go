package graph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	storage "github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// CSR is a graph in compressed sparse rows. Weights may be absent.
type CSR struct{ Offsets, Targets, Weights array.Array }

// CSROptions are the settings of FromCSR. The zero value gives a directed graph.
type CSROptions struct {
	// Undirected declares that the rows list both directions of every edge, which is checked.
	Undirected bool
	// Borrow uses arrays in place if their types allow. They must then outlive the graph, unchanged.
	Borrow bool
}

// FromCSR makes a graph from CSR arrays, after checking them. Rows may be unsorted and may have
// repeated edges, and they stay that way.
func FromCSR(ctx context.Context, dev *device.Device, csr CSR, options CSROptions) (*Graph, error) {
	return wrap(engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*storage.Store, error) {
		offsets, targets, weights := mem.Array(csr.Offsets), mem.Array(csr.Targets), mem.Array(csr.Weights)
		c.Require("Targets", targets)
		c.CheckMatch("Weights", weights, targets.Len(), "targets")
		if offsets.Len() == 0 || offsets.Len()-1 > math.MaxInt32 {
			c.Fail(fault.Value("{Offsets} has %d entries, but needs one more than there are vertices, of which the limit is %d",
				offsets.Len(), engine.MaxLength))
		}
		c.Locate(offsets, targets, weights)
		// An array that was neither converted nor moved is still the caller's.
		own := func(given, stored mem.Array) mem.Array {
			if stored = c.Result(stored); stored == given.Borrowed() && stored.Present() && !options.Borrow {
				return c.Copy(stored)
			}
			return stored
		}
		return storage.New(c, storage.Rows{
			Offsets: own(offsets, c.Input("Offsets", offsets.Borrowed(), mem.Int64)),
			Targets: own(targets, c.Input("Targets", targets.Borrowed(), mem.Int32)),
			Weights: own(weights, storage.StoredWeights(c, weights.Borrowed())),
		}, !options.Undirected, !weights.Type().IsFloat()), nil
	}))
}
