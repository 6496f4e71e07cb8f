package track

import (
	"context"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Select returns a copy of the tracks for which the mask, with one bool for each track, is true.
// Labels are renumbered.
func (t Tracks) Select(ctx context.Context, dev *device.Device, mask array.Array) (Tracks, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Tracks, error) {
		hits, ids := mem.Array(t.Hits), mem.Array(t.HitIDs)
		c.Locate(mem.Array(t.Offsets), hits, ids, mem.Array(t.Labels))
		c.Admit(mem.Array(mask))
		c.Require("mask", mem.Array(mask))
		c.CheckMatch("HitIDs", ids, hits.Len(), "entries")
		all := selection{
			offsets: jagged.Offsets(c, mem.Array(t.Offsets), hits), labels: c.Input("Labels", mem.Array(t.Labels), mem.Int32),
			mask: c.Mask("mask", mem.Array(mask), t.Len(), "tracks"), entries: hits.Len(),
		}
		offsets, entries, labels := c.New(mem.Int32, t.Len()+1), c.New(mem.Int32, hits.Len()), c.New(all.labels.Type(), t.Labels.Len())
		choose := all.onCPU
		if c.OnGPU() {
			choose = all.onGPU
		}
		kept := choose(c, offsets, entries, labels)
		if c.Err() != nil {
			return Tracks{}, c.Err()
		}
		entries = entries.Sub(0, int(kept.Entries))
		return Tracks{
			Offsets: array.Array(c.Result(c.Shrink(offsets, int(kept.Tracks)+1))), Hits: array.Array(c.Result(c.Gather(hits, entries))),
			HitIDs: array.Array(c.Result(c.Gather(ids, entries))), Labels: array.Array(c.Result(labels)), Device: c.Where(),
			Holds: t.Holds,
		}, nil
	})
}

// A selection fills the kept tracks' offsets, the indices of their entries and the new labels.
type selection struct {
	offsets, labels, mask mem.Array
	entries               int
}

func (s selection) onCPU(c *engine.Call, offsets, entries, labels mem.Array) (kept cuda.SelectReport) {
	bounds, mask, before := jagged.Check(c, s.offsets, s.entries), c.ToHost(s.mask).Bytes(), mem.Slice[int32](c.ToHost(s.labels))
	if c.Err() != nil {
		return kept
	}
	ends, positions, numbers := mem.Slice[int32](offsets), mem.Slice[int32](entries), engine.Temporary[int32](c, len(mask))
	ends[0] = 0
	for track, marked := range mask {
		if numbers[track] = -1; marked == 0 {
			continue
		}
		for entry := bounds[track]; entry < bounds[track+1]; entry++ {
			positions[kept.Entries] = entry
			kept.Entries++
		}
		numbers[track], ends[kept.Tracks+1] = kept.Tracks, kept.Entries
		kept.Tracks++
	}
	after := mem.Slice[int32](labels)
	for hit, track := range before {
		if after[hit] = -1; uint(track) < uint(len(numbers)) {
			after[hit] = numbers[track]
		}
	}
	return kept
}

// onGPU runs cuda/tracking/select.cu.
func (s selection) onGPU(c *engine.Call, offsets, entries, labels mem.Array) cuda.SelectReport {
	engine.Launch(c, cuda.SelectTracks, max(s.entries, labels.Len()), cuda.SelectArgs{
		Grid: c.Link(), Offsets: engine.Ptr[int32](c.ToGPU(s.offsets)), Mask: engine.Ptr[uint8](c.ToGPU(s.mask)),
		TrackCount: int32(s.mask.Len()), EntryCount: int32(s.entries), Labels: engine.Ptr[int32](c.ToGPU(s.labels)), HitCount: int32(labels.Len()),
		KeptOffsets: engine.Ptr[int32](offsets), KeptEntries: engine.Ptr[int32](entries), KeptLabels: engine.Ptr[int32](labels),
		Numbers: engine.Scratch[int32](c, s.mask.Len()),
	})
	kept, outcome := engine.Await[cuda.SelectReport](c)
	if outcome != cuda.OutcomeDone {
		jagged.Check(c, s.offsets, s.entries)
	}
	return kept
}
