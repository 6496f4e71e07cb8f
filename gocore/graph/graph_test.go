package graph_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
)

func ExampleSSSP() {
	ctx, dev := context.Background(), device.Auto()
	g, err := graph.FromEdges(ctx, dev, graph.Edges{
		Source:  array.Of([]int32{0, 0, 1}),
		Target:  array.Of([]int32{1, 2, 2}),
		Weights: array.Of([]int32{1, 5, 2}),
	}, graph.EdgeOptions{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer g.Close()

	paths, _ := graph.SSSP(ctx, dev, g, 0, graph.SSSPOptions{})
	defer paths.Close()
	fmt.Println(array.Values[float64](paths.Distances))
	// Output: [0 1 3] <nil>
}

func build(t *testing.T, dev *device.Device, source, target []int32) *graph.Graph {
	t.Helper()
	edges := graph.Edges{Source: devicetest.On(t, dev, source), Target: devicetest.On(t, dev, target)}
	g, err := graph.FromEdges(t.Context(), dev, edges, graph.EdgeOptions{})
	require.NoError(t, err)
	t.Cleanup(g.Close)
	return g
}

func TestAViewKeepsItsGraphsMemoryUntilBothAreClosed(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
		t.Cleanup(func() { allocator.AssertSize(t, 0) })
		dev = dev.WithAllocator(allocator)
		g := build(t, dev, []int32{0, 1, 2}, []int32{1, 2, 0})
		view, err := g.Masked(t.Context(), dev, graph.BitMask(array.Of([]uint8{0b101_00}), 2, 3))
		require.NoError(t, err)
		defer view.Close()
		g.Close()

		_, err = graph.ConnectedComponents(t.Context(), dev, g, graph.DefaultComponentOptions())
		require.ErrorIs(t, err, gocore.ErrClosed)
		degrees, err := graph.Degrees(t.Context(), dev, view, graph.Vertices{}, graph.In)
		require.NoError(t, err)
		defer degrees.Close()
		assert.Equal(t, []int64{1, 1, 0}, devicetest.Values[int64](t, degrees))
	})
}

func TestQueuedDegreesArriveOnTheStream(t *testing.T) {
	const defaultStream = 1
	dev := devicetest.GPU(t).WithStream(defaultStream)
	g := build(t, dev, []int32{0, 0, 1}, []int32{1, 2, 2})
	frontier := graph.VertexList(devicetest.On(t, dev, []int32{1, 0, 7, 0}))
	degrees, total := devicetest.On(t, dev, make([]int64, 4)), devicetest.On(t, dev, []int64{99})

	require.NoError(t, graph.QueueDegrees(t.Context(), dev, g, frontier, graph.Out, degrees, total))
	require.NoError(t, total.Wait(t.Context(), dev))
	assert.Equal(t, []int64{1, 2, -1, 2}, devicetest.Values[int64](t, degrees))
	assert.Equal(t, []int64{5}, devicetest.Values[int64](t, total))

	err := graph.QueueDegrees(t.Context(), dev, g, frontier, graph.Out, total, array.Array{})
	assert.ErrorContains(t, err, "degrees must be a contiguous int64 GPU array of 4 entries")
}

func TestGoroutinesShareAGraphAndItsTranspose(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	source, target := make([]int32, 50_000), make([]int32, 50_000)
	for i := range source {
		source[i], target[i] = random.Int32N(5000), random.Int32N(5000)
	}
	search := func(dev *device.Device, g *graph.Graph, from int) []int32 {
		paths, _ := graph.BFS(t.Context(), dev, g, from, graph.DefaultBFSOptions())
		defer paths.Close()
		hops, _ := array.Values[int32](paths.Distances)
		return hops
	}
	reference := build(t, device.CPU(), source, target)
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		g := build(t, dev, source, target)
		var group sync.WaitGroup
		for from := range 8 {
			want := search(device.CPU().WithThreads(1), reference, from)
			require.Len(t, want, 5000)
			group.Go(func() { assert.Equal(t, want, search(dev.WithThreads(4), g, from)) })
		}
		group.Wait()
	})
}

func TestCancellationStopsEndlessIterations(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		if dev.String() != "cpu" && testing.Short() {
			t.Skip("an emulated kernel cannot be cancelled")
		}
		g := build(t, dev, []int32{0, 1}, []int32{1, 2})
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		_, err := graph.PageRank(ctx, dev, g, graph.PageRankOptions{Alpha: 0.85, MaxIterations: graph.NoLimit, KeepZeros: true})
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
