package ambiguity

import (
	"math/bits"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// resolveOnGPU runs cuda/tracking/ambiguity.cu, and returns false if the kernel gave the input back.
func resolveOnGPU(c *engine.Call, in input, options Options, withIDs bool) (survivors, bool) {
	tracks, entries := in.offsets.Len()-1, in.ids.Len()
	if tracks == 0 {
		// The kernel checks offsets track by track, so it would miss a bad lone one.
		jagged.Check(c, in.offsets, entries)
	}
	slots := 1 << bits.Len(uint(entries+entries/2))
	out := survivors{
		mask:     c.NewGPU(mem.Bool, tracks),
		accepted: c.NewGPU(mem.Int32, tracks),
		offsets:  c.NewGPU(mem.Int32, tracks+1),
		entries:  c.NewGPU(mem.Int32, entries),
	}
	if withIDs {
		out.ids = c.NewGPU(in.ids.Type(), entries)
	}
	engine.Launch(c, cuda.Resolve, max(entries, tracks), cuda.ResolveArgs{
		Grid:            c.Link(),
		Offsets:         engine.Ptr[int32](c.ToGPU(in.offsets)),
		Ids:             engine.Integers(c.ToGPU(in.ids)),
		Pvalue:          engine.Reals(c.ToGPU(in.pvalue)),
		Chi2:            engine.Ptr[float32](c.ToGPU(in.chi2)),
		Ndf:             engine.Integers(c.ToGPU(in.ndf)),
		TrackIds:        engine.Integers(c.ToGPU(in.trackIDs)),
		TrackCount:      int32(tracks),
		EntryCount:      int32(entries),
		MinMeasurements: int32(min(options.MinMeasurements, engine.MaxLength)),
		MaxShared:       int32(min(options.MaxShared, engine.MaxLength)),
		MaxIterations:   int32(min(options.MaxIterations, engine.MaxLength)),
		Table:           engine.Scratch[int32](c, slots),
		TableMask:       uint64(slots - 1),
		Measurement:     engine.Scratch[int32](c, entries),
		Holders:         engine.Scratch[cuda.Holders](c, entries),
		Contested:       engine.Scratch[uint8](c, entries),
		Ranks:           engine.Scratch[cuda.Rank](c, tracks),
		Undecided:       engine.Scratch[int32](c, 2*tracks),
		Mask:            engine.Ptr[uint8](out.mask),
		Accepted:        engine.Ptr[int32](out.accepted),
		KeptOffsets:     engine.Ptr[int32](out.offsets),
		KeptIds:         engine.Ptr[byte](out.ids),
		KeptEntries:     engine.Ptr[int32](out.entries),
	})
	report, outcome := engine.Await[cuda.ResolveReport](c)
	if outcome != cuda.OutcomeDone {
		return survivors{}, false
	}
	out.accepted = out.accepted.Sub(0, int(report.Tracks))
	out.offsets = out.offsets.Sub(0, int(report.Tracks)+1)
	out.entries = out.entries.Sub(0, int(report.Entries))
	if withIDs {
		out.ids = out.ids.Sub(0, int(report.Entries))
	}
	out.converged = report.Converged
	return out, true
}
