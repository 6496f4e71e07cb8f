package graph_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
)

func TestPageRankOptionsThatAreLeftOutGetTheirDefaults(t *testing.T) {
	ranks := func(options graph.PageRankOptions) []float64 {
		return must(must(graph.PageRank(t.Context(), nil, fork(t), options)).Values())
	}
	changed := func(change func(*graph.PageRankOptions)) []float64 {
		options := graph.DefaultPageRankOptions()
		change(&options)
		return ranks(options)
	}
	usual := ranks(graph.DefaultPageRankOptions())
	assert.Equal(t, usual, ranks(graph.PageRankOptions{MaxIterations: 500}))
	assert.Equal(t, changed(func(o *graph.PageRankOptions) { o.Alpha = 0.9 }), ranks(graph.PageRankOptions{Alpha: 0.9}))
	assert.NotEqual(t, usual, ranks(graph.PageRankOptions{Alpha: 0.9}))
	assert.NotEqual(t, usual, changed(func(o *graph.PageRankOptions) { o.Weighted = false }))
	assert.Equal(t, []float64{0.25, 0.25, 0.25, 0.25}, changed(func(o *graph.PageRankOptions) { o.Alpha = 0 }))

	_, err := graph.PageRank(t.Context(), nil, fork(t), graph.PageRankOptions{MaxIterations: 2})
	require.ErrorIs(t, err, gocore.ErrInvalidValue)
	assert.ErrorContains(t, err, "MaxIterations")
}

func TestBFSStopsAtTheSourceOnlyForADeliberateZero(t *testing.T) {
	hops := func(options graph.BFSOptions) []int32 {
		return must(must(graph.BFS(t.Context(), nil, fork(t), 3, options)).Hops())
	}
	assert.Equal(t, []int32{1, 2, 2, 0}, hops(graph.BFSOptions{Predecessors: true}))
	assert.Equal(t, []int32{-1, -1, -1, 0}, hops(graph.BFSOptions{KeepZeros: true}))
}

func TestCommunitiesUseTheWeightsAndAResolutionOfOne(t *testing.T) {
	edges := graph.Edges{Source: array.Of([]int32{0, 1, 2}), Target: array.Of([]int32{1, 2, 3}), Weights: array.Of([]int32{4, 2, 4})}
	g, halves := must(graph.FromEdges(t.Context(), nil, edges, graph.EdgeOptions{Undirected: true})), array.Of([]int32{0, 0, 2, 2})
	assert.InDelta(t, 0.8-0.5, must(graph.Modularity(t.Context(), nil, g, halves, graph.CommunityOptions{Seed: 1})), 1e-12)
	assert.InDelta(t, 2.0/3, must(graph.Modularity(t.Context(), nil, g, halves, graph.CommunityOptions{KeepZeros: true})), 1e-12)
}

func TestIDOfAPositionOutOfRangeIsNoVertex(t *testing.T) {
	negative := graph.Edges{Source: array.Of([]int32{-1, -2}), Target: array.Of([]int32{-4, 7})}
	graphs := []*graph.Graph{fork(t), must(graph.FromEdges(t.Context(), nil, negative, graph.EdgeOptions{Renumber: true})), twoTriangles(graph.EdgeOptions{}), nil}
	for _, g := range graphs {
		for _, position := range []int{-1, g.NumVertices()} {
			_, isVertex := g.Position(g.ID(position))
			assert.False(t, isVertex)
		}
	}
}

func TestEdgesKeepTheirOrderAndTheirWeights(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		weightsOf := func(rows int, options graph.EdgeOptions) []int32 {
			g := must(graph.FromEdges(t.Context(), dev, graph.Edges{
				Source:  devicetest.On(t, dev, []int32{2, 1, 0, 1, 0, 1}[:rows]),
				Target:  devicetest.On(t, dev, []int32{1, 0, 1, 2, 1, 0}[:rows]),
				Weights: devicetest.On(t, dev, []int32{6, 4, 9, 6, 4, 9}[:rows]),
			}, options))
			defer g.Close()
			edges := must(g.Edges(t.Context(), dev))
			defer edges.Close()
			return devicetest.Values[int32](t, edges.Weights)
		}
		assert.Equal(t, []int32{6, 4, 9, 6, 4, 9}, weightsOf(6, graph.EdgeOptions{}))
		assert.Equal(t, []int32{9, 4, 4, 9, 6, 6}, weightsOf(6, graph.EdgeOptions{SortEdges: true}))
		assert.Equal(t, []int32{6, 4, 9}, weightsOf(6, graph.EdgeOptions{Undirected: true}))
		assert.Equal(t, []int32{6, 4, 9, 6, 4}, weightsOf(5, graph.EdgeOptions{Undirected: true}))
		assert.Equal(t, []int32{12, 26}, weightsOf(6, graph.EdgeOptions{Undirected: true, Repeats: graph.SumWeights}))
	})
}

func TestIDsAreNotTakenForPositions(t *testing.T) {
	accounts := graph.Edges{Source: array.Of([]int32{100_017}), Target: array.Of([]int32{999_428})}
	_, err := graph.FromEdges(t.Context(), nil, accounts, graph.EdgeOptions{})
	require.ErrorContains(t, err, "Renumber")
	assert.Equal(t, 999_429, must(graph.FromEdges(t.Context(), nil, accounts, graph.EdgeOptions{AllowIsolated: true})).NumVertices())
}
