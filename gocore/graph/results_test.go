package graph_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/graph"
)

// fork has the ids 10, 20, 30 and 40. Nothing leads to 40.
func fork(t *testing.T) *graph.Graph {
	t.Helper()
	g, err := graph.FromEdges(t.Context(), nil, graph.Edges{
		Source: array.Of([]int64{10, 20, 10, 40}), Target: array.Of([]int64{20, 30, 30, 10}), Weights: array.Of([]float32{1, 2, 5, 1}),
	}, graph.EdgeOptions{Renumber: true})
	require.NoError(t, err)
	return g
}

func TestPathsAreReadWithoutKnowingTheirType(t *testing.T) {
	g := fork(t)
	byWeight, err := graph.SSSP(t.Context(), nil, g, 0, graph.SSSPOptions{Predecessors: true})
	require.NoError(t, err)
	byHops, err := graph.BFS(t.Context(), nil, g, 0, graph.DefaultBFSOptions())
	require.NoError(t, err)
	for paths, want := range map[*graph.Paths][]float64{&byWeight: {0, 1, 3, math.Inf(1)}, &byHops: {0, 1, 1, math.Inf(1)}} {
		lengths, err := paths.Lengths()
		require.NoError(t, err)
		assert.Equal(t, want, lengths)
	}
	for position, want := range [][]int{{0}, {0, 1}, {0, 1, 2}, nil} {
		path, err := byWeight.PathTo(position)
		require.NoError(t, err)
		assert.Equal(t, want, path)
	}
	_, err = byHops.PathTo(2)
	assert.ErrorContains(t, err, "with Predecessors")
}

func TestWritingToTheViewOfIDsLeavesLookupAlone(t *testing.T) {
	g := fork(t)
	view, err := array.Values[int64](g.VertexIDs())
	require.NoError(t, err)
	clear(view)
	position, found := g.Position(30)
	assert.Equal(t, []any{2, true, int64(40)}, []any{position, found, g.ID(3)})
	_, found = g.Position(2)
	assert.False(t, found)
	_, err = g.WithIDs(t.Context(), nil, array.Of([]int64{1, 2, 2, 3}))
	assert.ErrorContains(t, err, "ids[2] is 2")
}

func TestZeroPageRankOptionsAreTheDefaults(t *testing.T) {
	g := fork(t)
	zero, err := graph.PageRank(t.Context(), nil, g, graph.PageRankOptions{})
	require.NoError(t, err)
	usual, err := graph.PageRank(t.Context(), nil, g, graph.DefaultPageRankOptions())
	require.NoError(t, err)
	got, err := zero.Values()
	require.NoError(t, err)
	want, err := usual.Values()
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.True(t, zero.Converged)
	_, err = graph.PageRank(t.Context(), nil, g, graph.PageRankOptions{MaxIterations: -1})
	assert.ErrorContains(t, err, "MaxIterations is -1")
}

func TestListedVerticesExistWithoutEdges(t *testing.T) {
	edges := graph.Edges{Source: array.Of([]int32{30, 10}), Target: array.Of([]int32{10, 50})}
	among := func(ids ...int64) (*graph.Graph, error) {
		return graph.FromEdges(t.Context(), nil, edges, graph.EdgeOptions{Vertices: array.Of(ids)})
	}
	g, err := among(50, -7, 30, 10)
	require.NoError(t, err)
	ids, err := array.Values[int64](g.VertexIDs())
	require.NoError(t, err)
	assert.Equal(t, []int64{-7, 10, 30, 50}, ids)
	paths, err := graph.BFS(t.Context(), nil, g, 2, graph.DefaultBFSOptions())
	require.NoError(t, err)
	hops, err := paths.Lengths()
	require.NoError(t, err)
	assert.Equal(t, []float64{math.Inf(1), 1, 0, 2}, hops)

	_, err = among(30, 10)
	assert.ErrorContains(t, err, "Target[1] is 50, which is not a vertex")
}

func TestNilArgumentsDoNotPanic(t *testing.T) {
	for _, g := range []graph.Counter{nil, (*graph.Graph)(nil), (*graph.Partition)(nil)} {
		_, err := graph.CountEdges(t.Context(), nil, g, graph.Vertices{}, graph.Out)
		require.ErrorIs(t, err, gocore.ErrClosed)
	}
	_, err := graph.Betweenness(gocore.WithProgress(t.Context(), nil), nil, fork(t), graph.BetweennessOptions{})
	assert.NoError(t, err)
}
