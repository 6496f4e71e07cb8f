package track

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/hitid"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// HitIndices gives these in place of an index.
const (
	// NoSuchHit says that no hit has the id.
	NoSuchHit = hitid.Missing
	// SeveralHits says that more than one hit has the id.
	SeveralHits = hitid.Repeated
)

// HitIndices looks up each of ids in hitIDs, which has the id of each hit. It returns their row
// indices, as int32 on the host. Use it for edges that refer to hits by id, for example.
func HitIndices(ctx context.Context, dev *device.Device, hitIDs, ids array.Array) (array.Array, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (array.Array, error) {
		found := hitid.Find(c, hitid.OnHost(c, "hitIDs", mem.Array(hitIDs)), hitid.OnHost(c, "ids", mem.Array(ids)))
		return array.Array(c.Keep(found)), nil
	})
}

// EventIDs holds the ids of the hits of an event.
type EventIDs struct {
	// HitIDs has an integer for each hit. For a space point, that is its first measurement.
	HitIDs array.Array
	// SecondIDs optionally has the other measurement of each space point that is made of two strips.
	// Any value that no track lists will do for the other hits.
	SecondIDs array.Array
}

// ByIndex returns tracks whose Hits are row indices in an event, for tracks that hold ids. It reads
// their HitIDs if they have those, and otherwise their Hits. An id that names no hit, or several,
// is an error. The work is done on the CPU, and the result lives where the input did.
//
// A track may list both strips of a space point, one after the other. They become one entry.
func (t Tracks) ByIndex(ctx context.Context, dev *device.Device, event EventIDs) (Tracks, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Tracks, error) {
		entries, firsts, seconds := mem.Array(t.HitIDs), mem.Array(event.HitIDs), mem.Array(event.SecondIDs)
		if !entries.Present() {
			entries = mem.Array(t.Hits)
		}
		if byID, _ := t.MatchesByID(true); !byID {
			return Tracks{}, fault.Value("the tracks already hold row indices, and have no ids")
		}
		c.Require("HitIDs", firsts)
		c.CheckMatch("SecondIDs", seconds, firsts.Len(), "hits")
		c.Locate(mem.Array(t.Offsets), entries)
		c.FallBack()
		offsets := jagged.Check(c, jagged.Offsets(c, mem.Array(t.Offsets), entries), entries.Len())
		known, wanted := hitid.OnHost(c, "HitIDs", firsts), hitid.OnHost(c, "Hits", entries)
		found, pairs := hitid.Find(c, known, wanted), stripPairs(known, hitid.OnHost(c, "SecondIDs", seconds))
		bounds := c.NewHost(mem.Int32, len(offsets))
		if c.Err() != nil {
			return Tracks{}, c.Err()
		}

		// Pairs only shorten the list, so it is rewritten in place.
		indices, ends, kept := mem.Slice[int32](found), mem.Slice[int32](bounds), int32(0)
		ends[0] = 0
		for track, limit := range offsets[1:] {
			for entry := offsets[track]; entry < limit; entry, kept = entry+1, kept+1 {
				index := indices[entry]
				if entry+1 < limit {
					// A strip can be part of several space points, so only the pair tells which is meant.
					if point, isPair := pairs[[2]int64{wanted[entry], wanted[entry+1]}]; isPair {
						index, entry = point, entry+1
					}
				}
				if index < 0 {
					return Tracks{}, hitid.Refusal(int(entry), hitid.Shown(wanted[entry], entries), index)
				}
				indices[kept] = index
			}
			ends[track+1] = kept
		}
		return Tracks{Offsets: array.Array(c.Result(bounds)), Hits: array.Array(c.Result(c.Shrink(found, int(kept)))), Device: t.Device, Holds: Rows}, nil
	})
}

// stripPairs returns the row index of each pair of measurements.
func stripPairs(firsts, seconds []int64) map[[2]int64]int32 {
	pairs := make(map[[2]int64]int32, len(seconds))
	for hit, second := range seconds[:min(len(firsts), len(seconds))] {
		pairs[[2]int64{firsts[hit], second}] = int32(hit)
	}
	return pairs
}
