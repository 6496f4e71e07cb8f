package ambiguity_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore/ambiguity"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
	"github.com/trackgraph/trackgraph/gocore/simulate"
	"github.com/trackgraph/trackgraph/gocore/track"
)

func ExampleResolveBatch() {
	rivals := track.FromLists([][]int64{{1, 2, 3}, {3, 4, 5}})
	events := []ambiguity.Candidates{
		{Tracks: rivals, PValue: array.Of([]float32{0.2, 0.9})},
		{Tracks: rivals, PValue: array.Of([]float32{0.7, 0.1})},
	}
	results, err := ambiguity.ResolveBatch(context.Background(), device.Auto(), events, ambiguity.DefaultOptions())
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, kept := range results {
		fmt.Println(array.Values[int32](kept.Accepted))
		kept.Close()
	}
	// Output:
	// [1] <nil>
	// [0] <nil>
}

func TestGoroutinesMixBatchesAndSingleCalls(t *testing.T) {
	options := ambiguity.DefaultOptions()
	var events []ambiguity.Candidates
	var want [][]int32
	for i := range 66 {
		event, err := simulate.Run(t.Context(), simulate.Options{Seed: uint64(i), Particles: i % 4 * i, Candidates: 3})
		require.NoError(t, err)
		candidates := event.ResolverInput()
		if i%5 == 0 { // so that some batches hold both rules
			candidates.PValue = array.Array{}
			candidates.Chi2, candidates.NDF = array.Of(event.Candidates.Chi2), array.Of(event.Candidates.NDF)
		}
		kept, err := ambiguity.Resolve(t.Context(), device.CPU(), candidates, options)
		require.NoError(t, err)
		events, want = append(events, candidates), append(want, devicetest.Values[int32](t, kept.Accepted))
	}
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		var group sync.WaitGroup
		for first := range 64 {
			group.Go(func() {
				results, err := ambiguity.ResolveBatch(t.Context(), dev, events[first:first+2], options)
				assert.Len(t, results, 2, err)
				single, err := ambiguity.Resolve(t.Context(), dev, events[first+2], options)
				assert.Equal(t, dev.String(), single.Tracks.Device, err)
				for i, kept := range append(results, single) {
					got, err := array.Values[int32](kept.Accepted)
					assert.Equal(t, want[first+i], got, err)
				}
			})
		}
		group.Wait()
	})
}

func TestBadOffsetsCannotHideBehindTheNextEvent(t *testing.T) {
	hits, pvalue := array.Of([]int32{1, 2, 3, 4, 5, 6}), array.Of([]float32{1, 1})
	with := func(offsets ...int32) ambiguity.Candidates {
		return ambiguity.Candidates{Tracks: track.Tracks{Offsets: array.Of(offsets), Hits: hits}, PValue: pvalue}
	}
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		for _, bad := range []ambiguity.Candidates{with(1, 3, 6), with(0, 3, 5), with(0, 7, 6), with(0, -1, 6)} {
			events := []ambiguity.Candidates{with(0, 3, 6), bad, with(0, 3, 6)}
			_, err := ambiguity.ResolveBatch(t.Context(), dev, events, ambiguity.DefaultOptions())
			require.ErrorContains(t, err, "events[1]: Offsets[")
		}
	})
}
