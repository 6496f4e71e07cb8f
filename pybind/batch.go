package pybind

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/ambiguity"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
)

// DWalkBatch takes and returns the arrays of DWalk, event after event.
func DWalkBatch(address int64, deviceName string, scoreCut, thMin, thAdd float64, minHits int64, metric string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		options := dwalkOptions(scoreCut, thMin, thAdd, minHits, metric)
		results, err := trackbuild.DWalkBatch(c.Context, c.Device, eventsOf(c.In, arraysOfEvent, eventOf), options)
		for _, tracks := range results {
			returnTracks(c, tracks)
		}
		return err
	})
}

// ResolveBatch takes and returns the arrays of Resolve, event after event.
func ResolveBatch(address int64, deviceName string, minMeasurements, maxShared, maxIterations int64) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		options := resolveOptions(minMeasurements, maxShared, maxIterations)
		results, err := ambiguity.ResolveBatch(c.Context, c.Device, eventsOf(c.In, arraysOfCandidates, candidatesOf), options)
		for _, kept := range results {
			returnResolution(c, kept)
		}
		return err
	})
}

func eventsOf[Event any](in []array.Array, arraysOfEach int, eventOf func([]array.Array) Event) []Event {
	events := make([]Event, 0, len(in)/arraysOfEach)
	for arrays := range slices.Chunk(in, arraysOfEach) {
		events = append(events, eventOf(arrays))
	}
	return events
}
