package graph

import (
	"context"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// ID returns the id of the vertex at an index. Ids ascend with indices, and are the indices
// themselves unless the graph was renumbered, read from a file or given ids by WithIDs.
//
// An index that is out of range, such as the -1 of a missing predecessor, gets an id that no vertex
// has. That is -1, unless -1 is a vertex.
func (g *Graph) ID(position int) int64 {
	ids := g.described().IDs().OnHost
	switch {
	case position < 0 || position >= g.NumVertices():
		return g.unusedID()
	case ids != nil:
		return ids[position]
	default:
		return int64(position)
	}
}

func (g *Graph) unusedID() int64 {
	for id := int64(-1); ; id-- {
		if _, isUsed := g.Position(id); !isUsed {
			return id
		}
	}
}

// Position returns the index of the vertex that has an id, and whether there is one.
func (g *Graph) Position(id int64) (int, bool) {
	if ids := g.described().IDs().OnHost; ids != nil {
		return slices.BinarySearch(ids, id)
	}
	return int(id), id >= 0 && id < int64(g.NumVertices())
}

// VertexIDs returns a view of each vertex's int64 id, or an absent array if the indices are the
// ids. Do not write to it: ID and Position have a copy of their own, but derived graphs read it.
func (g *Graph) VertexIDs() array.Array { return array.Array(g.described().IDs().AtHome) }

// WithIDs returns a view of the graph whose indices have the given ids, which must ascend.
func (g *Graph) WithIDs(ctx context.Context, dev *device.Device, ids array.Array) (*Graph, error) {
	return g.derive(ctx, dev, func(c *engine.Call) *csr.Store {
		given := mem.Array(ids)
		c.Require("ids", given)
		c.CheckMatch("ids", given, g.NumVertices(), "vertices")
		c.Admit(given)
		given = c.ToHost(c.Input("ids", given, mem.Int64))
		for i, values := 1, mem.Slice[int64](given); i < len(values); i++ {
			if values[i] <= values[i-1] {
				c.Fail(fault.Value("ids[%d] is %d, which is not above the %d before it", i, values[i], values[i-1]))
				break
			}
		}
		return g.rows.WithIDs(c, given)
	})
}
