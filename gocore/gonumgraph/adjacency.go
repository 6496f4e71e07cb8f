package gonumgraph

import (
	"context"
	"math"
	"slices"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// adjacency is a gonum.Weighted over sorted rows. Gonum's own simple graphs would refuse loops.
type adjacency struct {
	ids  []int64
	rows *csr.Host
}

func adjacencyOf(ctx context.Context, dev *device.Device, ids []int64, edges graph.Edges, symmetric bool) (*adjacency, error) {
	list := csr.EdgeList{Source: mem.Array(edges.Source), Target: mem.Array(edges.Target), Weights: mem.Array(edges.Weights)}
	// Without an allocator the rows are garbage-collected, so the caller has nothing to close.
	return engine.Run(ctx, (*engine.Device)(dev.WithAllocator(nil)), func(c *engine.Call) (*adjacency, error) {
		c.Locate(list.Source)
		return &adjacency{ids, csr.Build(c, list, csr.Layout{Vertices: len(ids), Symmetric: symmetric}).OnHost(c)}, nil
	})
}

func (a *adjacency) Node(id int64) gonum.Node {
	if _, found := slices.BinarySearch(a.ids, id); !found {
		return nil
	}
	return simple.Node(id)
}

func (a *adjacency) Nodes() gonum.Nodes {
	return nodes(len(a.ids), func(i int) int64 { return a.ids[i] })
}

func (a *adjacency) From(id int64) gonum.Nodes {
	position, found := slices.BinarySearch(a.ids, id)
	if !found {
		return gonum.Empty
	}
	row := a.rows.Row(int32(position))
	return nodes(len(row), func(i int) int64 { return a.ids[row[i]] })
}

func nodes(count int, id func(int) int64) gonum.Nodes {
	if count == 0 {
		return gonum.Empty
	}
	listed := make([]gonum.Node, count)
	for i := range listed {
		listed[i] = simple.Node(id(i))
	}
	return iterator.NewOrderedNodes(listed)
}

func (a *adjacency) WeightedEdge(from, to int64) gonum.WeightedEdge {
	source, hasSource := slices.BinarySearch(a.ids, from)
	target, hasTarget := slices.BinarySearch(a.ids, to)
	if !hasSource || !hasTarget {
		return nil
	}
	place, found := slices.BinarySearch(a.rows.Row(int32(source)), int32(target))
	if !found {
		return nil
	}
	return simple.WeightedEdge{F: simple.Node(from), T: simple.Node(to), W: a.rows.Weights.At(a.rows.Offsets[source] + int64(place))}
}

func (a *adjacency) Edge(from, to int64) gonum.Edge { return a.WeightedEdge(from, to) }

func (a *adjacency) HasEdgeBetween(x, y int64) bool {
	return a.Edge(x, y) != nil || a.Edge(y, x) != nil
}

// Weight follows Gonum's rule that a vertex is at no distance from itself.
func (a *adjacency) Weight(from, to int64) (float64, bool) {
	if from == to {
		return 0, true
	}
	if edge := a.WeightedEdge(from, to); edge != nil {
		return edge.Weight(), true
	}
	return math.Inf(1), false
}
