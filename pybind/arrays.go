package pybind

import (
	"context"
	"runtime"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
	"github.com/trackgraph/trackgraph/pybind/internal/handles"
)

// locate returns the ordinal of the GPU that holds an array, once the array is complete.
func locate(ctx context.Context, dev *device.Device, a array.Array) (int, error) {
	ordinal, _ := a.GPU()
	return ordinal, a.Wait(ctx, dev)
}

// checkTracks returns only the arrays that had to be converted or moved. Python has the others.
func checkTracks(ctx context.Context, dev *device.Device, offsets, hits array.Array) (track.Tracks, error) {
	tracks, err := track.FromOffsets(ctx, dev, offsets, hits)
	if tracks.Offsets == offsets {
		tracks.Offsets = array.Array{}
	}
	if tracks.Hits == hits {
		tracks.Hits = array.Array{}
	}
	return tracks, err
}

// holdings is what the engine has not freed yet. Tests compare it to find leaks.
type holdings struct {
	Handles         int
	HostResultBytes int64
	HeapBytes       uint64
}

func currentHoldings() holdings {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return holdings{handles.Count(), frame.HostBytes(), stats.HeapAlloc}
}
