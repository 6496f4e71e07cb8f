package matching_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/matching"
	"github.com/trackgraph/trackgraph/gocore/track"
)

var (
	// Particle 1 is split in halves, and particle 2 is found with a noise hit.
	tracks = track.FromLists([][]int32{{0, 1, 2}, {3, 4, 5}, {6, 7, 8, 9}})
	truth  = matching.Truth{
		ParticleID: array.Of([]int32{1, 1, 1, 1, 1, 1, 2, 2, 2, 0}),
		Weight:     array.Of([]float32{1, 1, 1, 1, 1, 1, 2, 2, 2, 0}),
	}
)

func TestStyles(t *testing.T) {
	for style, want := range map[matching.Style][3]float64{
		matching.TwoWay: {0.5, 2.0 / 3, 0},
		matching.OneWay: {0.5, 0, 0},
		matching.ATLAS:  {1, 0, 0.5},
	} {
		report, err := matching.Evaluate(t.Context(), nil, tracks, truth, matching.Options{Style: style, Fraction: 0.5, MinHits: 3})
		require.NoError(t, err)
		twice := report.Counts.Add(report.Counts)
		assert.Equal(t, want, [3]float64{twice.Efficiency(), twice.FakeRate(), twice.DuplicateRate()}, style)
		assert.InDelta(t, 0.5, twice.TrackMLScore(), 0)
		assert.Equal(t, 4, twice.Targets)
	}
}

func TestEveryHitItsOwnParticle(t *testing.T) {
	ids := make([]int64, 50_000)
	for i := range ids {
		ids[i] = int64(i+1) << 40
	}
	truth := matching.Truth{ParticleID: array.Of(ids), HitIDs: array.Of(ids)}
	report, err := matching.Evaluate(t.Context(), nil, track.FromLists([][]int64{ids[7:10]}), truth, matching.DefaultOptions())
	require.NoError(t, err)
	assert.Equal(t, ids, report.ByParticle.ID)
	assert.Equal(t, []int32{7}, report.ByTrack.Particle)
}

func TestErrors(t *testing.T) {
	_, err := matching.Evaluate(t.Context(), nil, tracks, matching.Truth{}, matching.DefaultOptions())
	require.ErrorIs(t, err, gocore.ErrInvalidValue)
	_, err = matching.Evaluate(t.Context(), nil, track.Tracks{}, truth, matching.DefaultOptions())
	require.ErrorIs(t, err, gocore.ErrInvalidValue)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = matching.Evaluate(ctx, nil, tracks, truth, matching.DefaultOptions())
	require.ErrorIs(t, err, context.Canceled)
}
