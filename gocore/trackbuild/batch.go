package trackbuild

import (
	"context"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// DWalkBatch runs DWalk on each event. If some events are bad, the error names the first of them.
//
// On the CPU the events are spread over the threads. On a GPU, a group of events shares each kernel
// launch, and one group is transferred while another is computed. Each result owns its memory, so
// it can be closed by itself.
func DWalkBatch(ctx context.Context, dev *device.Device, events []Event, options DWalkOptions) ([]track.Tracks, error) {
	return dwalk.buildAll(ctx, dev, events, options)
}

// ComponentsBatch runs Components on each event, in the same way as DWalkBatch.
func ComponentsBatch(ctx context.Context, dev *device.Device, events []Event, options ComponentOptions) ([]track.Tracks, error) {
	return components.buildAll(ctx, dev, events, options)
}

// JunctionRemovalBatch runs JunctionRemoval on each event, in the same way as DWalkBatch.
func JunctionRemovalBatch(ctx context.Context, dev *device.Device, events []Event, options ComponentOptions) ([]track.Tracks, error) {
	return junctionRemoval.buildAll(ctx, dev, events, options)
}

// WalkthroughBatch runs Walkthrough on each event, in the same way as DWalkBatch.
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
		BreakEven: breakEven,
		Alone: func(ctx context.Context, dev *engine.Device, e Event) (track.Tracks, error) {
			return b.build(ctx, (*device.Device)(dev), e, options)
		},
		Joined: func(c *engine.Call, group []Event) []track.Tracks { return b.buildJoined(c, group, options) },
	}
	return batch.Run(ctx, (*engine.Device)(dev), events)
}

// buildJoined takes the events as parts of one graph. No track crosses a component, and ties go by
// indices, which keep their order, so each part gets the tracks that it would get alone.
func (b builder[Options]) buildJoined(c *engine.Call, events []Event, options Options) []track.Tracks {
	inputs := make([]input, len(events))
	for i, event := range events {
		inputs[i] = prepare(c, event)
	}
	firstHits := engine.Firsts(inputs, func(in input) int { return in.order.Len() })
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
		results[i] = part.deliver(c, inputs[i].hitIDs)
	}
	return results
}

func join(c *engine.Call, inputs []input, firstHits []int) (input, bool) {
	firstEdges := engine.Firsts(inputs, func(in input) int { return in.scores.Len() })
	hits, edges := firstHits[len(inputs)], firstEdges[len(inputs)]
	joined := input{
		source: c.NewGPU(mem.Int32, edges), target: c.NewGPU(mem.Int32, edges),
		scores: c.NewGPU(mem.Float32, edges), order: c.NewGPU(mem.Float32, hits),
	}
	s := engine.NewSplicer(c)
	for i, in := range inputs {
		s.Join(cuda.SplicingPositions, joined.source, firstEdges[i], in.source, in.order.Len(), firstHits[i])
		s.Join(cuda.SplicingPositions, joined.target, firstEdges[i], in.target, in.order.Len(), firstHits[i])
		s.Join(cuda.SplicingWords, joined.scores, firstEdges[i], in.scores, 0, 0)
		s.Join(cuda.SplicingWords, joined.order, firstHits[i], in.order, 0, 0)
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
