package trackbuild

import (
	"context"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// DWalkBatch returns what DWalk would for each event, or an error that names the first bad one.
//
// On the CPU the events spread over the threads. On a GPU they share launches in groups that fit
// its memory, and one group's transfers overlap another's work. Each result owns its memory.
func DWalkBatch(ctx context.Context, dev *device.Device, events []Event, options DWalkOptions) ([]track.Tracks, error) {
	return dwalk.buildAll(ctx, dev, events, options)
}

// ComponentsBatch is to Components what DWalkBatch is to DWalk.
func ComponentsBatch(ctx context.Context, dev *device.Device, events []Event, options ComponentOptions) ([]track.Tracks, error) {
	return components.buildAll(ctx, dev, events, options)
}

// JunctionRemovalBatch is to JunctionRemoval what DWalkBatch is to DWalk.
func JunctionRemovalBatch(ctx context.Context, dev *device.Device, events []Event, options ComponentOptions) ([]track.Tracks, error) {
	return junctionRemoval.buildAll(ctx, dev, events, options)
}

// WalkthroughBatch returns what Walkthrough would for each event, spreading them over the threads.
func WalkthroughBatch(ctx context.Context, dev *device.Device, events []Event, options WalkthroughOptions) ([]track.Tracks, error) {
	return walkthrough.buildAll(ctx, dev, events, options)
}

func (b builder[Options]) buildAll(ctx context.Context, dev *device.Device, events []Event, given Options) ([]track.Tracks, error) {
	options, err := b.options(given)
	if err != nil {
		return nil, err
	}
	batch := engine.Batch[Event, track.Tracks]{
		Arrays: func(e Event) []mem.Array {
			return []mem.Array{
				mem.Array(e.Source), mem.Array(e.Target), mem.Array(e.Scores), mem.Array(e.Radius), mem.Array(e.HitIDs),
			}
		},
		Size:      Event.size,
		BreakEven: b.breakEven(),
		Alone: func(ctx context.Context, dev *engine.Device, e Event) (track.Tracks, error) {
			return b.build(ctx, (*device.Device)(dev), e, options)
		},
	}
	if b.onGPU != nil {
		batch.Joined = func(c *engine.Call, group []Event) []track.Tracks { return b.buildJoined(c, group, options) }
	}
	return batch.Run(ctx, (*engine.Device)(dev), events)
}

// buildJoined takes the events as parts of one graph. No track crosses a component, and ties go by
// positions, which keep their order, so each part gets the tracks that it would get alone.
func (b builder[Options]) buildJoined(c *engine.Call, events []Event, options Options) []track.Tracks {
	inputs := make([]input, len(events))
	for i, event := range events {
		inputs[i] = prepare(c, event)
	}
	firstHits := engine.Firsts(inputs, func(in input) int { return in.radius.Len() })
	joined, ok := join(c, inputs, firstHits)
	if !ok {
		return nil
	}
	packed, ok := b.onGPU(c, joined, options)
	if !ok {
		return nil
	}
	parts, ok := packed.split(c, firstHits)
	if !ok {
		return nil
	}
	results := make([]track.Tracks, len(events))
	for i, part := range parts {
		results[i] = part.deliver(c, inputs[i])
	}
	return results
}

func join(c *engine.Call, inputs []input, firstHits []int) (input, bool) {
	firstEdges := engine.Firsts(inputs, func(in input) int { return in.scores.Len() })
	hits, edges := firstHits[len(inputs)], firstEdges[len(inputs)]
	joined := input{
		source: c.NewGPU(mem.Int32, edges), target: c.NewGPU(mem.Int32, edges),
		scores: c.NewGPU(mem.Float32, edges), radius: c.NewGPU(mem.Float32, hits),
	}
	s := engine.NewSplicer(c)
	for i, in := range inputs {
		s.Join(cuda.SplicingPositions, joined.source, firstEdges[i], in.source, in.radius.Len(), firstHits[i])
		s.Join(cuda.SplicingPositions, joined.target, firstEdges[i], in.target, in.radius.Len(), firstHits[i])
		s.Join(cuda.SplicingWords, joined.scores, firstEdges[i], in.scores, 0, 0)
		s.Join(cuda.SplicingWords, joined.radius, firstHits[i], in.radius, 0, 0)
	}
	return joined, s.Run()
}

func (p packedTracks) split(c *engine.Call, firstHits []int) ([]packedTracks, bool) {
	seams := engine.Seams(c, p.offsets, p.hits, firstHits)
	if seams == nil {
		return nil, false
	}
	s, parts := engine.NewSplicer(c), make([]packedTracks, len(seams)-1)
	for i := range parts {
		first, limit := seams[i], seams[i+1]
		parts[i] = packedTracks{
			offsets: s.Split(p.offsets, first.Track, limit.Track+1, first.Entry),
			hits:    s.Split(p.hits, first.Entry, limit.Entry, firstHits[i]),
			labels:  s.Split(p.labels, firstHits[i], firstHits[i+1], first.Track),
		}
	}
	return parts, s.Run()
}
