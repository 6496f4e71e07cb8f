package gonumgraph_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/multi"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/gonumgraph"
	"github.com/trackgraph/trackgraph/gocore/graph"
)

func TestBothLibrariesFindTheSameDistancesEitherWay(t *testing.T) {
	type builder interface {
		gonum.Weighted
		gonum.WeightedBuilder
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, original := range []builder{simple.NewWeightedDirectedGraph(0, math.Inf(1)), simple.NewWeightedUndirectedGraph(0, math.Inf(1))} {
		original.AddNode(simple.Node(-5)) // It stays isolated.
		for range 300 {
			if a, b := 7*random.Int64N(80), 7*random.Int64N(80); a != b {
				original.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(a), T: simple.Node(b), W: float64(random.IntN(9))})
			}
		}
		g, err := gonumgraph.From(t.Context(), nil, original)
		require.NoError(t, err)
		back, err := gonumgraph.To(t.Context(), nil, g)
		require.NoError(t, err)
		_, wasDirected := original.(gonum.WeightedDirected)
		_, isDirected := back.(gonum.WeightedDirected)
		_, isUndirected := back.(gonum.WeightedUndirected)
		assert.Equal(t, []bool{wasDirected, wasDirected, !wasDirected}, []bool{g.Directed(), isDirected, isUndirected})
		require.Equal(t, original.Nodes().Len(), back.Nodes().Len())

		source, found := g.Position(14)
		require.True(t, found)
		paths, err := graph.SSSP(t.Context(), nil, g, source, graph.SSSPOptions{})
		require.NoError(t, err)
		ours, err := paths.Lengths()
		require.NoError(t, err)
		before, after := path.DijkstraFrom(simple.Node(14), original), path.DijkstraFrom(simple.Node(14), back)
		for position, distance := range ours {
			id := g.ID(position)
			assert.Equal(t, []float64{distance, distance}, []float64{before.WeightTo(id), after.WeightTo(id)}, "vertex %d", id)
		}
	}
}

func TestLoopsAndEnteringEdgesReachGonum(t *testing.T) {
	edges := graph.Edges{Source: array.Of([]int32{0, 1, 2}), Target: array.Of([]int32{0, 0, 1})}
	g, err := graph.FromEdges(t.Context(), nil, edges, graph.EdgeOptions{})
	require.NoError(t, err)
	converted, err := gonumgraph.To(t.Context(), nil, g)
	require.NoError(t, err)
	directed := converted.(gonum.Directed)
	assert.Equal(t, []gonum.Node{simple.Node(0), simple.Node(1)}, gonum.NodesOf(directed.To(0)))
	assert.True(t, directed.HasEdgeFromTo(0, 0))
	assert.False(t, directed.HasEdgeFromTo(0, 1))
	assert.Nil(t, directed.Node(3))
}

func TestParallelEdgesLoseNoWeightUnlessTold(t *testing.T) {
	original := multi.NewWeightedUndirectedGraph()
	for _, weight := range []float64{70, 5, 70} {
		original.SetWeightedLine(original.NewWeightedLine(multi.Node(10), multi.Node(20), weight))
	}
	g, err := gonumgraph.From(t.Context(), nil, original)
	require.NoError(t, err)
	assert.Equal(t, 3, g.NumEdges())
	_, err = gonumgraph.To(t.Context(), nil, g)
	require.ErrorContains(t, err, "ToMerged")
	for repeats, want := range map[graph.Repeats]float64{graph.MinWeight: 5, graph.SumWeights: 145} {
		merged, err := gonumgraph.ToMerged(t.Context(), nil, g, repeats)
		require.NoError(t, err)
		assert.InDelta(t, want, merged.WeightedEdge(20, 10).Weight(), 0)
	}
}
