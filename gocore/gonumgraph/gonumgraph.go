// Package gonumgraph converts between trackgraph's graphs and Gonum's graph interfaces. A vertex's
// id is its Gonum node's ID.
package gonumgraph

import (
	"context"
	"slices"

	gonum "gonum.org/v1/gonum/graph"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// From copies a Gonum graph to the host. It is undirected if it is a gonum.Undirected, and has
// float64 weights if it is a gonum.Weighted.
func From(ctx context.Context, dev *device.Device, from gonum.Graph) (*graph.Graph, error) {
	if from == nil {
		return nil, fault.Value("the graph is nil")
	}
	var ids []int64
	for nodes := from.Nodes(); nodes.Next(); {
		ids = append(ids, nodes.Node().ID())
	}
	slices.Sort(ids)

	weighted, hasWeights := from.(gonum.Weighted)
	var source, target []int32
	var weights []float64
	for position, id := range ids {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for neighbours := from.From(id); neighbours.Next(); {
			other := neighbours.Node().ID()
			otherPosition, _ := slices.BinarySearch(ids, other)
			source, target = append(source, int32(position)), append(target, int32(otherPosition))
			if hasWeights {
				weights = append(weights, weighted.WeightedEdge(id, other).Weight())
			}
		}
	}
	edges := graph.Edges{Source: array.Of(source), Target: array.Of(target)}
	if hasWeights {
		edges.Weights = array.Of(weights)
	}
	_, undirected := from.(gonum.Undirected)
	g, err := graph.FromEdges(ctx, dev, edges, graph.EdgeOptions{Undirected: undirected, NumVertices: len(ids)})
	if err != nil {
		return nil, err
	}
	defer g.Close() // The view keeps its memory.
	return g.WithIDs(ctx, dev, array.Of(ids))
}

// To returns a read-only copy of a graph for Gonum's algorithms. It is a gonum.WeightedDirected or
// a gonum.WeightedUndirected. Repeats merge into the lightest, and edges without weights weigh 1.
func To(ctx context.Context, dev *device.Device, g *graph.Graph) (gonum.Weighted, error) {
	edges, err := g.Edges(ctx, dev)
	if err != nil {
		return nil, err
	}
	defer edges.Close()
	ids := make([]int64, g.NumVertices())
	for position := range ids {
		ids[position] = g.ID(position)
	}
	out, err := adjacencyOf(ctx, dev, ids, edges, !g.Directed())
	if err != nil || !g.Directed() {
		return undirected{out}, err
	}
	edges.Source, edges.Target = edges.Target, edges.Source
	in, err := adjacencyOf(ctx, dev, ids, edges, false)
	return directed{out, in}, err
}

type directed struct {
	*adjacency
	in *adjacency
}

func (d directed) HasEdgeFromTo(from, to int64) bool { return d.Edge(from, to) != nil }
func (d directed) To(id int64) gonum.Nodes           { return d.in.From(id) }

type undirected struct{ *adjacency }

func (u undirected) EdgeBetween(a, b int64) gonum.Edge                 { return u.Edge(a, b) }
func (u undirected) WeightedEdgeBetween(a, b int64) gonum.WeightedEdge { return u.WeightedEdge(a, b) }
