package gocore_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/ambiguity"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
	"github.com/trackgraph/trackgraph/gocore/matching"
	"github.com/trackgraph/trackgraph/gocore/simulate"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
	"github.com/trackgraph/trackgraph/gocore/trackfit"
)

// weakBranch is a track of five hits, from which a longer and far less likely one branches off.
var weakBranch = trackbuild.Event{
	Source: array.Of([]int32{0, 1, 2, 3, 2, 5, 6, 7}),
	Target: array.Of([]int32{1, 2, 3, 4, 5, 6, 7, 8}),
	Scores: array.Of([]float32{0.9, 0.9, 0.9, 0.9, 0.05, 0.9, 0.9, 0.9}),
	Radius: array.Of([]float32{10, 20, 30, 40, 50, 41, 51, 61, 71}),
}

func TestTheOptionsOfBuildersThatAreLeftOutGetTheirDefaults(t *testing.T) {
	lists := func(tracks track.Tracks, err error) [][]int64 {
		require.NoError(t, err)
		found, err := tracks.Lists()
		require.NoError(t, err)
		return found
	}
	ctx, likely := t.Context(), [][]int64{{0, 1, 2, 3, 4}}
	assert.Equal(t, likely, lists(trackbuild.DWalk(ctx, nil, weakBranch, trackbuild.DWalkOptions{MinHits: 5})))
	assert.Equal(t, likely, lists(trackbuild.Walkthrough(ctx, nil, weakBranch, trackbuild.WalkthroughOptions{MinHits: 5})))
	assert.Equal(t, likely, lists(trackbuild.Components(ctx, nil, weakBranch, trackbuild.ComponentOptions{MinHits: 5})))
	batch, err := trackbuild.DWalkBatch(ctx, nil, []trackbuild.Event{weakBranch}, trackbuild.DWalkOptions{MinHits: 5})
	require.NoError(t, err)
	assert.Equal(t, likely, lists(batch[0], nil))

	deliberate := trackbuild.DefaultDWalkOptions()
	deliberate.MinHits, deliberate.ThAdd = 5, 0
	assert.Equal(t, [][]int64{{0, 1, 2, 5, 6, 7, 8}}, lists(trackbuild.DWalk(ctx, nil, weakBranch, deliberate)))
}

func TestResolveWithoutMaxIterationsStillRemovesCandidates(t *testing.T) {
	candidates := ambiguity.Candidates{
		Tracks: track.FromLists([][]int32{{1, 2, 3, 4}, {1, 2, 3, 5}}), PValue: array.Of([]float32{0.2, 0.7}),
	}
	kept, err := ambiguity.Resolve(t.Context(), nil, candidates, ambiguity.Options{MinMeasurements: 4, MaxShared: 2})
	require.NoError(t, err)
	assert.Equal(t, []int32{1}, devicetest.Values[int32](t, kept.Accepted))
}

func TestEvaluateWithOnlyAStyleKeepsItsFraction(t *testing.T) {
	tracks, truth := track.FromLists([][]int32{{0, 1, 2, 3}}), matching.Truth{ParticleID: array.Of([]int32{7, 7, 8, 9, 7})}
	options := matching.Options{Style: matching.ATLAS, MinHits: 2, Counting: matching.CountAcorn}
	report, err := matching.Evaluate(t.Context(), nil, tracks, truth, options)
	require.NoError(t, err)
	assert.Zero(t, report.Counts.Matched)
}

func TestASimulationWithOnlyParticlesHasNoiseAndIsFittedInItsField(t *testing.T) {
	event, err := simulate.Run(t.Context(), simulate.Options{Particles: 50})
	require.NoError(t, err)
	assert.Contains(t, event.Hits.ParticleID, int64(0))

	hits := trackfit.Hits{X: array.Of(event.Hits.X), Y: array.Of(event.Hits.Y), Z: array.Of(event.Hits.Z)}
	tracks := track.FromLists([][]int32{{0, 60, 120}})
	_, err = trackfit.Fit(t.Context(), nil, tracks, hits, trackfit.Options{})
	require.ErrorIs(t, err, gocore.ErrInvalidValue)
	require.ErrorContains(t, err, "Field")
	byIndex, err := trackfit.Fit(t.Context(), nil, tracks, hits, trackfit.Options{Field: simulate.Field})
	require.NoError(t, err)

	ids := make([]int64, len(event.Hits.X))
	for i := range ids {
		ids[i] = int64(1000 - i)
	}
	hits.HitIDs = array.Of(ids)
	byID, err := trackfit.Fit(t.Context(), nil, track.FromLists([][]int32{{1000, 940, 880}}), hits, trackfit.Options{Field: simulate.Field})
	require.NoError(t, err)
	assert.Equal(t, devicetest.Values[float32](t, byIndex.Pt), devicetest.Values[float32](t, byID.Pt))
}
