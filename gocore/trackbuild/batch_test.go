package trackbuild_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

func ExampleDWalkBatch() {
	outwards := trackbuild.Event{
		Source: array.Of([]int32{0, 1}),
		Target: array.Of([]int32{1, 2}),
		Scores: array.Of([]float32{0.9, 0.8}),
		Radius: array.Of([]float32{10, 20, 30}),
	}
	inwards := outwards
	inwards.Radius = array.Of([]float32{30, 20, 10})

	events := []trackbuild.Event{outwards, inwards}
	results, err := trackbuild.DWalkBatch(context.Background(), device.Auto(), events, trackbuild.DefaultDWalkOptions())
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, tracks := range results {
		fmt.Println(tracks.Lists())
		tracks.Close()
	}
	// Output:
	// [[0 1 2]] <nil>
	// [[2 1 0]] <nil>
}

func TestGoroutinesRunBatchesOnOneDevice(t *testing.T) {
	var events []trackbuild.Event
	var want [][][]int64
	for i := range 67 {
		events = append(events, simulated(t, i%4*i, float64(i%3)))
		want = append(want, build(t, device.CPU(), events[i]))
	}
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		var group sync.WaitGroup
		for first := range 64 {
			group.Go(func() {
				results, err := trackbuild.DWalkBatch(t.Context(), dev, events[first:first+4], trackbuild.DefaultDWalkOptions())
				assert.Len(t, results, 4, err)
				for i, tracks := range results {
					got, err := tracks.Lists()
					assert.Equal(t, want[first+i], got, err)
					assert.Equal(t, dev.String(), tracks.Device)
				}
			})
		}
		group.Wait()
	})
}

func TestAFailedBatchNamesItsFirstBadEventAndLeaksNothing(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
		dev = dev.WithAllocator(allocator).WithThreads(4)
		events, options := slices.Repeat([]trackbuild.Event{simulated(t, 3, 1)}, 200), trackbuild.DefaultDWalkOptions()
		events[70].Radius, events[130].Scores = array.Of([]float32{1}), array.Array{}

		results, err := trackbuild.DWalkBatch(t.Context(), dev, events, options)
		assert.Nil(t, results)
		require.ErrorIs(t, err, gocore.ErrInvalidValue)
		require.ErrorContains(t, err, "events[70]: Event.Source[")

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = trackbuild.DWalkBatch(cancelled, dev, events, options)
		require.ErrorIs(t, err, context.Canceled)
		allocator.AssertSize(t, 0)
	})
}
