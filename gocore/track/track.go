// Package track holds the lists of hits that track builders return and other algorithms take.
package track

import (
	"context"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Tracks is a list of tracks in flat arrays: track i is Hits[Offsets[i]:Offsets[i+1]].
type Tracks struct {
	// Offsets starts at 0, never falls and ends at the length of Hits. It is int32 in results.
	Offsets array.Array
	// Hits holds int32 row indices in tracks from a builder. Your own tracks may hold integers of any
	// type.
	Hits array.Array
	// HitIDs, if present, holds the caller's id for each entry of Hits.
	HitIDs array.Array
	// Labels, in built tracks only, holds each input hit's track, or -1.
	Labels array.Array
	// Device names where the tracks were computed. It is "cpu" if the GPU fell back to the CPU.
	Device string
	// Holds says what Hits holds, if that is known. Tracks that have Labels always hold row indices.
	Holds Entries
}

// Entries says what the Hits of some tracks are.
type Entries int

// Unstated entries are taken for ids beside an event that has ids, and otherwise for row indices.
const (
	Unstated Entries = iota
	Rows
	IDs
)

// MatchesByID reports whether the tracks find their hits in an event by id, and not by row index.
// It is an error if the tracks have only ids and the event has none.
func (t Tracks) MatchesByID(eventHasIDs bool) (bool, error) {
	if t.Holds == IDs && !eventHasIDs {
		return false, fault.Value("the tracks hold ids, but the hits have none; give the hits' ids as {HitIDs}")
	}
	hasOnlyRows := t.HitIDs.Type() == array.Absent && (t.Holds == Rows || t.Labels.Type() != array.Absent)
	return eventHasIDs && !hasOnlyRows, nil
}

// FromOffsets checks that the arrays describe tracks. The result shares their memory, unless the
// offsets have to be converted to int32.
func FromOffsets(ctx context.Context, dev *device.Device, offsets, hits array.Array) (Tracks, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Tracks, error) {
		c.Locate(mem.Array(offsets), mem.Array(hits))
		bounds := jagged.Offsets(c, mem.Array(offsets).Borrowed(), mem.Array(hits))
		jagged.Check(c, bounds, hits.Len())
		return Tracks{
			Offsets: array.Array(c.Result(bounds)),
			Hits:    array.Array(c.Result(mem.Array(hits).Borrowed())),
			Device:  c.Where(),
		}, nil
	})
}

// FromLists copies lists of hits into flat arrays.
func FromLists[T int32 | int64 | uint64](lists [][]T) Tracks {
	offsets := make([]int64, len(lists)+1)
	for i, list := range lists {
		offsets[i+1] = offsets[i] + int64(len(list))
	}
	return Tracks{Offsets: array.Of(offsets), Hits: array.Of(slices.Concat(lists...)), Device: "cpu"}
}

// Len returns the number of tracks.
func (t Tracks) Len() int { return max(t.Offsets.Len()-1, 0) }

// Lists returns a copy of each track's hits, on the host.
func (t Tracks) Lists() ([][]int64, error) {
	return engine.Run(context.Background(), nil, func(c *engine.Call) ([][]int64, error) {
		hits := mem.Array(t.Hits)
		c.Locate(mem.Array(t.Offsets), hits)
		offsets := jagged.Check(c, jagged.Offsets(c, mem.Array(t.Offsets), hits), hits.Len())
		entries := slices.Clone(mem.Slice[int64](c.ToHost(c.Input("Hits", hits, mem.Int64))))
		if err := c.Err(); err != nil {
			return nil, err
		}
		lists := make([][]int64, t.Len())
		for i := range lists {
			lists[i] = entries[offsets[i]:offsets[i+1]:offsets[i+1]]
		}
		return lists, nil
	})
}

// Close frees the arrays that hold GPU or allocator memory.
func (t Tracks) Close() {
	t.Offsets.Close()
	t.Hits.Close()
	t.HitIDs.Close()
	t.Labels.Close()
}
