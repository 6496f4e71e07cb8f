package ambiguity

import (
	"context"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// ResolveBatch runs Resolve on many events at once, with the same results. An error names the first
// bad event.
//
// On the CPU the events are spread over the threads. On a GPU they share kernel launches in groups
// that fit its memory, and one group's transfers overlap another's work. Each result owns its
// memory.
//
// Each event gets its own launch if MaxShared is above 1 or MaxIterations is set, because the events
// then stop after different numbers of removals. So does an event with an id that is negative, or
// 2⁵⁶ or more.
func ResolveBatch(ctx context.Context, dev *device.Device, events []Candidates, options Options) ([]Result, error) {
	options = defaults.Fill(options, DefaultOptions())
	if err := options.check(); err != nil {
		return nil, err
	}
	batch := engine.Batch[Candidates, Result]{
		Arrays: func(e Candidates) []mem.Array {
			return []mem.Array{
				mem.Array(e.Tracks.Offsets), mem.Array(e.Tracks.Hits), mem.Array(e.Tracks.HitIDs),
				mem.Array(e.PValue), mem.Array(e.Chi2), mem.Array(e.NDF), mem.Array(e.TrackIDs),
			}
		},
		Size:      func(e Candidates) int { return max(e.Tracks.Hits.Len(), e.Tracks.Len()) },
		BreakEven: gpuBreakEven,
		Alone: func(ctx context.Context, dev *engine.Device, e Candidates) (Result, error) {
			return Resolve(ctx, (*device.Device)(dev), e, options)
		},
	}
	if options.MaxShared == 1 && options.MaxIterations == NoLimit {
		batch.Joined = func(c *engine.Call, group []Candidates) []Result { return resolveJoined(c, group, options) }
	}
	return batch.Run(ctx, (*engine.Device)(dev), events)
}

// resolveJoined takes the events as one in which no two of them have a measurement in common.
func resolveJoined(c *engine.Call, events []Candidates, options Options) []Result {
	inputs := make([]input, len(events))
	for i, event := range events {
		inputs[i] = prepare(c, event)
		if c.Err() != nil || inputs[i].pvalue.Present() != inputs[0].pvalue.Present() ||
			inputs[i].trackIDs.Present() != inputs[0].trackIDs.Present() {
			return nil
		}
	}
	firstTracks := engine.Firsts(inputs, func(in input) int { return in.offsets.Len() - 1 })
	firstEntries := engine.Firsts(inputs, func(in input) int { return in.ids.Len() })
	joined, ok := join(c, inputs, firstTracks, firstEntries)
	if !ok {
		return nil
	}
	kept, ok := resolveOnGPU(c, joined, options, false)
	if !ok {
		return nil
	}
	parts, ok := kept.split(c, firstTracks, firstEntries)
	if !ok {
		return nil
	}
	results := make([]Result, len(events))
	for i, part := range parts {
		results[i] = part.deliver(c, events[i].Tracks)
	}
	return results
}

func join(c *engine.Call, inputs []input, firstTracks, firstEntries []int) (input, bool) {
	tracks, entries := firstTracks[len(inputs)], firstEntries[len(inputs)]
	joined := input{offsets: c.NewGPU(mem.Int32, tracks+1), ids: c.NewGPU(mem.Int64, entries)}
	if inputs[0].pvalue.Present() {
		joined.pvalue = c.NewGPU(mem.Float64, tracks)
	} else {
		joined.chi2, joined.ndf = c.NewGPU(mem.Float32, tracks), c.NewGPU(mem.Int64, tracks)
	}
	if inputs[0].trackIDs.Present() {
		joined.trackIDs = c.NewGPU(mem.Int64, tracks)
	}
	s := engine.NewSplicer(c)
	for i, in := range inputs {
		s.Join(cuda.SplicingOffsets, joined.offsets, firstTracks[i], in.offsets, in.ids.Len(), firstEntries[i])
		s.Join(cuda.SplicingIds, joined.ids, firstEntries[i], in.ids, i+1, firstEntries[i])
		s.Join(cuda.SplicingReals, joined.pvalue, firstTracks[i], in.pvalue, 0, 0)
		s.Join(cuda.SplicingWords, joined.chi2, firstTracks[i], in.chi2, 0, 0)
		s.Join(cuda.SplicingIntegers, joined.ndf, firstTracks[i], in.ndf, 0, 0)
		s.Join(cuda.SplicingIntegers, joined.trackIDs, firstTracks[i], in.trackIDs, 0, 0)
	}
	return joined, s.Run()
}

func (s survivors) split(c *engine.Call, firstTracks, firstEntries []int) ([]survivors, bool) {
	seams := engine.Seams(c, s.offsets, s.entries, firstEntries)
	if seams == nil {
		return nil, false
	}
	splicer, parts := engine.NewSplicer(c), make([]survivors, len(seams)-1)
	for i := range parts {
		first, limit := seams[i], seams[i+1]
		parts[i] = survivors{
			mask:      splicer.Split(s.mask, firstTracks[i], firstTracks[i+1], 0),
			accepted:  splicer.Split(s.accepted, first.Track, limit.Track, firstTracks[i]),
			offsets:   splicer.Split(s.offsets, first.Track, limit.Track+1, first.Entry),
			entries:   splicer.Split(s.entries, first.Entry, limit.Entry, firstEntries[i]),
			converged: s.converged,
		}
	}
	return parts, splicer.Run()
}
