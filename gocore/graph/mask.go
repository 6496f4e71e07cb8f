package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Mask says which edges to keep.
type Mask struct{ choice csr.Choice }

// BoolMask is a mask with one bool for each edge.
func BoolMask(values array.Array) Mask {
	return Mask{csr.Choice{Values: mem.Array(values), Length: values.Len()}}
}

// BitMask is a mask that is packed into uint8 as Arrow packs booleans, from any bit offset on.
func BitMask(bytes array.Array, offset, length int) Mask {
	return Mask{csr.Choice{Values: mem.Array(bytes), Packed: true, FirstBit: offset, Length: length}}
}

// Masked returns a view that shares the graph's memory and has the edges that the mask keeps. The
// mask has an entry for each row of Edges. It is expanded once, to a bit for each arc.
func (g *Graph) Masked(ctx context.Context, dev *device.Device, mask Mask) (*Graph, error) {
	return g.derive(ctx, dev, func(c *engine.Call) *csr.Store { return g.rows.Masked(c, mask.choice, true) })
}

// MaskedByEdges is Masked for a mask that follows the caller's own list of edges, as indices. An
// edge of the graph stays if the mask keeps any copy of it. If the graph has parallel edges, the
// list must be in the graph's own order, or else the mask must treat the copies of an edge alike.
func (g *Graph) MaskedByEdges(ctx context.Context, dev *device.Device, source, target array.Array, mask Mask) (*Graph, error) {
	mask.choice.Ends = csr.EdgeList{Source: mem.Array(source), Target: mem.Array(target)}
	return g.derive(ctx, dev, func(c *engine.Call) *csr.Store { return g.rows.Masked(c, mask.choice, false) })
}
