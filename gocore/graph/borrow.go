package graph

import (
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Borrow returns a graph that reads the memory of a host graph in place, and shares nothing else
// with it. The original must stay open for as long as the new graph is in use.
//
// The Python package uses it in a forked child, where the parent's graphs can still be read but
// their locks may be held by threads that no longer exist.
func (g *Graph) Borrow() (*Graph, error) {
	if g.store() == nil || g.Device() != "cpu" {
		return nil, fault.New(gocore.ErrInvalidValue, "only a graph on the host can be borrowed")
	}
	return &Graph{g.rows.Borrow()}, nil
}
