package graph_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
)

func TestGoroutinesShareAPagedGraphThatOutlivesItsSource(t *testing.T) {
	dev, r := devicetest.GPU(t), rand.New(rand.NewPCG(1, 2))
	source, target := make([]int32, 10_000), make([]int32, 10_000)
	for i := range source {
		source[i], target[i] = r.Int32N(200), r.Int32N(200)
	}
	onHost, err := graph.FromEdges(t.Context(), nil, graph.Edges{Source: array.Of(source), Target: array.Of(target)}, graph.EdgeOptions{})
	require.NoError(t, err)
	expected, err := graph.BFS(t.Context(), nil, onHost, 0, graph.DefaultBFSOptions())
	require.NoError(t, err)
	assert.Nil(t, expected.Transfers)

	_, err = onHost.ToWithin(t.Context(), dev, 1000)
	require.ErrorIs(t, err, gocore.ErrOutOfMemory)
	g, err := onHost.ToWithin(t.Context(), dev, 56<<10)
	require.NoError(t, err)
	defer g.Close()
	onHost.Close()
	assert.True(t, g.Paged())
	assert.InDelta(t, 0.5, g.ResidentShare(), 0.4)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = graph.BFS(cancelled, dev, g, 0, graph.DefaultBFSOptions())
	require.ErrorIs(t, err, context.Canceled)

	var running sync.WaitGroup
	found, failures := make([]graph.Paths, 4), make([]error, 4)
	for i := range found {
		running.Go(func() { found[i], failures[i] = graph.BFS(t.Context(), dev, g, 0, graph.DefaultBFSOptions()) })
	}
	running.Wait()
	require.NoError(t, errors.Join(failures...))
	for _, paths := range found {
		hops, err := paths.Distances.Copy(t.Context(), device.CPU())
		paths.Close()
		require.NoError(t, err)
		assert.Equal(t, devicetest.Values[int32](t, expected.Distances), devicetest.Values[int32](t, hops))
		assert.Positive(t, paths.Transfers.Bytes)
	}
}
