// Package hitgraph builds and checks the graphs on which an edge classifier runs.
//
// RadiusGraph and KNNGraph join the hits that lie close together in an embedding. TrueEdges finds
// the edges between the consecutive hits of simulated particles. Label and Evaluate compare a graph
// with those true edges.
package hitgraph

import (
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
)

// MaxDimensions is the largest number of coordinates that a point may have.
const MaxDimensions = spatial.MaxDimensions

// Points are points in a space of 1 to MaxDimensions dimensions, such as the output of an embedding
// network.
//
// A squared distance is summed in the order of the dimensions, and each step is rounded, so every
// device finds the same neighbours. That is done in float32 unless some points have a more precise
// type. Then it is done in float64.
type Points struct {
	// Values holds all coordinates of the first point, then all of the second, and so on.
	Values     array.Array
	Dimensions int
	// Batch is for points from several events. It holds each point's event number, in ascending
	// order. Points of different events are never neighbours.
	Batch array.Array
}

// Edges holds the indices of each edge's two hits, as integers of any type.
type Edges struct{ Source, Target array.Array }

// EdgeIndex is a list of edges in the layout of PyTorch Geometric. It is sorted by source and then
// by target, unless it comes from KNNGraph.
type EdgeIndex struct {
	// Ends holds all int64 sources and then all targets, as an array of shape (2, E) does.
	Ends array.Array
	// Device names where the edges were computed.
	Device string
}

// Len returns the number of edges.
func (e EdgeIndex) Len() int { return e.Ends.Len() / 2 }

// Edges returns the sources and the targets. They share the memory of Ends.
func (e EdgeIndex) Edges() Edges {
	ends := mem.Array(e.Ends)
	return Edges{array.Array(ends.Sub(0, e.Len())), array.Array(ends.Sub(e.Len(), ends.Len()))}
}

// Close frees the edges, if they hold GPU or allocator memory.
func (e EdgeIndex) Close() { e.Ends.Close() }

func deliver(c *engine.Call, ends mem.Array) EdgeIndex {
	return EdgeIndex{array.Array(c.Result(ends)), c.Where()}
}
