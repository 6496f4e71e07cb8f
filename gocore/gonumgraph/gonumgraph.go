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
// float64 weights if it is a gonum.Weighted. The lines of a weighted multigraph become parallel edges.
// Gonum's edges have no order, so they are sorted.
func From(ctx context.Context, dev *device.Device, from gonum.Graph) (*graph.Graph, error) {
	if from == nil {
		return nil, fault.Value("the graph is nil")
	}
	var ids []int64
	for nodes := from.Nodes(); nodes.Next(); {
		ids = append(ids, nodes.Node().ID())
	}
	slices.Sort(ids)

	_, hasWeights := from.(gonum.Weighted)
	var source, target []int32
	var weights []float64
	for position, id := range ids {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for neighbours := from.From(id); neighbours.Next(); {
			other := neighbours.Node().ID()
			otherPosition, _ := slices.BinarySearch(ids, other)
			for _, weight := range weightsBetween(from, id, other) {
				source, target, weights = append(source, int32(position)), append(target, int32(otherPosition)), append(weights, weight)
			}
		}
	}
	edges := graph.Edges{Source: array.Of(source), Target: array.Of(target)}
	if hasWeights {
		edges.Weights = array.Of(weights)
	}
	_, undirected := from.(gonum.Undirected)
	g, err := graph.FromEdges(ctx, dev, edges, graph.EdgeOptions{Undirected: undirected, NumVertices: len(ids), SortEdges: true})
	if err != nil {
		return nil, err
	}
	defer g.Close() // The view keeps its memory.
	return g.WithIDs(ctx, dev, array.Of(ids))
}

// weightsBetween returns the weight of each edge from one node to a neighbour, ascending.
func weightsBetween(g gonum.Graph, from, to int64) (weights []float64) {
	switch g := g.(type) {
	case gonum.WeightedMultigraph:
		for lines := g.WeightedLines(from, to); lines.Next(); {
			weights = append(weights, lines.WeightedLine().Weight())
		}
		slices.Sort(weights)
		return weights
	case gonum.Weighted:
		return []float64{g.WeightedEdge(from, to).Weight()}
	default:
		return []float64{1}
	}
}

// To returns a read-only copy of a graph for Gonum's algorithms. It is a gonum.WeightedDirected or
// a gonum.WeightedUndirected, in which edges without weights weigh 1. Those have no parallel edges,
// so a graph with weighted ones needs ToMerged.
func To(ctx context.Context, dev *device.Device, g *graph.Graph) (gonum.Weighted, error) {
	return ToMerged(ctx, dev, g, graph.DefaultRepeats)
}

// ToMerged is To with parallel edges merged. Shortest paths need graph.MinWeight, and PageRank and
// communities graph.SumWeights.
func ToMerged(ctx context.Context, dev *device.Device, g *graph.Graph, repeats graph.Repeats) (gonum.Weighted, error) {
	all, err := g.Edges(ctx, dev)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	mustStay := repeats == graph.KeepAll || repeats == graph.DefaultRepeats && g.Weighted()
	if mustStay {
		repeats = graph.MinWeight
	}
	merged, err := graph.FromEdges(ctx, dev, all, graph.EdgeOptions{Undirected: !g.Directed(), NumVertices: g.NumVertices(), Repeats: repeats, SortEdges: true})
	if err != nil {
		return nil, err
	}
	defer merged.Close()
	if mustStay && merged.NumEdges() < g.NumEdges() {
		return nil, fault.Value("the graph has parallel edges, which Gonum's graphs cannot hold; say how they merge with ToMerged")
	}
	edges, err := merged.Edges(ctx, dev)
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
