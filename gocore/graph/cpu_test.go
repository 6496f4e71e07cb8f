package graph_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
)

// skewedVertices is enough for PageRank to group the hubs, and for searches to share their steps.
const skewedVertices = 140_000

func drawn[T any](count int, draw func() T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = draw()
	}
	return values
}

// skewedEdges joins hubs to many vertices. A tail then leads far from them, by steps of one or two.
func skewedEdges(random *rand.Rand) (source, target []int32) {
	const edges, core = 100_000, skewedVertices - 5000
	end := func() int32 { return int32(core*math.Pow(random.Float64(), 8)) * 7919 % core }
	source, target = append(drawn(edges, end), 0), append(drawn(edges, end), core)
	for vertex := int32(core); vertex+2 < skewedVertices; vertex++ {
		source, target = append(source, vertex, vertex), append(target, vertex+1, vertex+2)
	}
	return source, target
}

// relaxed is the Bellman-Ford method from vertex 0, in the precision of D.
func relaxed[D float32 | float64, W int32 | float32 | float64](source, target []int32, weights []W) []D {
	distances := slices.Repeat([]D{D(math.Inf(1))}, skewedVertices)
	distances[0] = 0
	for changed := true; changed; {
		changed = false
		for i, weight := range weights {
			if through := distances[source[i]] + D(weight); through < distances[target[i]] {
				distances[target[i]], changed = through, true
			}
		}
	}
	return distances
}

func checkDistances[D float32 | float64, W int32 | float32 | float64](t *testing.T, random *rand.Rand, weight func() W) {
	t.Helper()
	source, target := skewedEdges(random)
	weights := drawn(len(source), weight)
	edges := graph.Edges{Source: array.Of(source), Target: array.Of(target), Weights: array.Of(weights)}
	g, err := graph.FromEdges(t.Context(), device.CPU(), edges, graph.EdgeOptions{Repeats: graph.KeepAll, AllowIsolated: true})
	require.NoError(t, err)
	defer g.Close()
	want := relaxed[D](source, target, weights)
	for _, threads := range []int{1, 5} {
		paths, err := graph.SSSP(t.Context(), device.CPU().WithThreads(threads), g, 0, graph.DefaultSSSPOptions())
		require.NoError(t, err)
		assert.True(t, slices.Equal(want, devicetest.Values[D](t, paths.Distances)), "on %d threads", threads)
	}
}

func TestDistancesAreExactForAnyRangeOfWeights(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	t.Run("small integers", func(t *testing.T) {
		checkDistances[float64](t, random, func() int32 { return random.Int32N(10) })
	})
	t.Run("sums beyond 32 bits", func(t *testing.T) {
		checkDistances[float64](t, random, func() int32 { return math.MaxInt32 - random.Int32N(1<<30) })
	})
	t.Run("sums beyond float32", func(t *testing.T) {
		checkDistances[float32](t, random, func() float32 { return math.MaxFloat32 * random.Float32() })
	})
	t.Run("sixty orders of magnitude", func(t *testing.T) {
		checkDistances[float64](t, random, func() float64 { return math.Pow(10, 60*random.Float64()-30) })
	})
	t.Run("rare long arcs", func(t *testing.T) {
		checkDistances[float32](t, random, func() float32 { return float32(math.Pow(random.Float64(), -0.9)) })
	})
}

func TestGroupingHubsLeavesTheRanksAlone(t *testing.T) {
	source, target := skewedEdges(rand.New(rand.NewPCG(5, 6)))
	options := graph.PageRankOptions{Alpha: 0.85, MaxIterations: 5, Float64: true, KeepZeros: true}
	degrees, want := make([]float64, skewedVertices), slices.Repeat([]float64{1.0 / skewedVertices}, skewedVertices)
	for _, vertex := range source {
		degrees[vertex]++
	}
	for range options.MaxIterations {
		next, followed := make([]float64, skewedVertices), 0.0
		for i, vertex := range source {
			share := options.Alpha * want[vertex] / degrees[vertex]
			next[target[i]], followed = next[target[i]]+share, followed+share
		}
		for vertex := range want {
			want[vertex] = next[vertex] + (1-followed)/skewedVertices
		}
	}
	dev := device.CPU().WithThreads(5)
	edges := graph.Edges{Source: array.Of(source), Target: array.Of(target)}
	g, err := graph.FromEdges(t.Context(), dev, edges, graph.EdgeOptions{Repeats: graph.KeepAll, AllowIsolated: true})
	require.NoError(t, err)
	defer g.Close()
	ranks, err := graph.PageRank(t.Context(), dev, g, options)
	require.NoError(t, err)
	assert.InEpsilonSlice(t, want, devicetest.Values[float64](t, ranks.Ranks), 1e-9)
}

func TestAHubThatKeepsImprovingGetsItsLastDistance(t *testing.T) {
	// Each vertex of a path offers the hub a shorter way than the one before.
	const hub = 3000
	var source, target []int32
	var weights []float64
	for i := range int32(hub) {
		source, target = append(source, i, i, hub), append(target, i+1, hub, hub+1+i)
		weights = append(weights, 1, 2*float64(hub-i), 1e7)
	}
	edges := graph.Edges{Source: array.Of(source), Target: array.Of(target), Weights: array.Of(weights)}
	g, err := graph.FromEdges(t.Context(), nil, edges, graph.EdgeOptions{})
	require.NoError(t, err)
	paths, err := graph.SSSP(t.Context(), nil, g, 0, graph.SSSPOptions{})
	require.NoError(t, err)
	lengths, err := paths.Lengths()
	require.NoError(t, err)
	assert.Equal(t, []float64{hub - 1, hub, hub + 1e7}, lengths[hub-1:hub+2])
	assert.Equal(t, slices.Repeat([]float64{hub + 1e7}, hub), lengths[hub+1:])
}
