// Package hitgraph does the steps around an edge classifier. It joins the hits that lie close in an
// embedding, finds the true edges of simulated hits, and compares the two.
package hitgraph

import (
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Edges holds the positions of each edge's two hits, as integers of any type.
type Edges struct{ Source, Target array.Array }

// EdgeIndex is a list of edges that is sorted by source and then by target.
type EdgeIndex struct {
	// Ends holds all int64 sources and then all targets, as an array of shape (2, E) does.
	Ends array.Array
	// Device names where the edges were computed.
	Device string
}

// Len returns the number of edges.
func (e EdgeIndex) Len() int { return e.Ends.Len() / 2 }

// Edges views the two halves of Ends.
func (e EdgeIndex) Edges() Edges {
	ends := mem.Array(e.Ends)
	return Edges{array.Array(ends.Sub(0, e.Len())), array.Array(ends.Sub(e.Len(), ends.Len()))}
}

// Close frees the edges, if they hold GPU or allocator memory.
func (e EdgeIndex) Close() { e.Ends.Close() }

func deliver(c *engine.Call, ends mem.Array) EdgeIndex {
	return EdgeIndex{array.Array(c.Result(ends)), c.Where()}
}

// admit refuses a number of edges that cannot be listed, before their memory is taken.
func admit(c *engine.Call, edges, bytesEach int, advice error) {
	switch {
	case c.Err() != nil:
	case edges > engine.MaxLength:
		c.Fail(fault.Value("the graph would have about %d edges, and the limit is %d; %s", edges, engine.MaxLength, advice))
	case !c.HasRoom(edges * bytesEach):
		c.Fail(fault.New(gocore.ErrOutOfMemory, "the graph would have about %d edges, whose %d bytes do not fit on %s; %s",
			edges, edges*bytesEach, c.Where(), advice))
	}
}
