package trackbuild

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// ComponentOptions are the settings of Components and JunctionRemoval. Start from
// DefaultComponentOptions.
type ComponentOptions struct {
	// ScoreCut drops every edge whose score is not above it, before anything else.
	ScoreCut float32
	// MinHits is the length of the shortest track, and at least 2.
	MinHits int
}

// DefaultComponentOptions returns options that keep every edge.
func DefaultComponentOptions() ComponentOptions {
	return ComponentOptions{ScoreCut: NoScoreCut, MinHits: 3}
}

func (o ComponentOptions) check() error {
	same := DefaultDWalkOptions()
	same.ScoreCut, same.MinHits = o.ScoreCut, o.MinHits
	return same.check()
}

// Components makes a track of every connected component, with its hits sorted by radius and then
// position. The tracks are sorted by the position of their first hit.
func Components(ctx context.Context, dev *device.Device, event Event, options ComponentOptions) (track.Tracks, error) {
	return componentBuilder{componentsOnCPU, componentsOnGPU}.build(ctx, dev, event, options)
}

// JunctionRemoval keeps an edge only if it is the best leaving its inner hit and the best entering
// its outer one, the earliest winning ties. That leaves chains, and each is a track.
//
// A GPU hands input back to the CPU if a chain has thousands of hits, which no ordinary event does.
func JunctionRemoval(ctx context.Context, dev *device.Device, event Event, options ComponentOptions) (track.Tracks, error) {
	return componentBuilder{removeJunctionsOnCPU, removeJunctionsOnGPU}.build(ctx, dev, event, options)
}

// componentBuilder is the two forms of one algorithm. The GPU's may give the input back.
type componentBuilder struct {
	onCPU func(*engine.Call, input, ComponentOptions) packedTracks
	onGPU func(*engine.Call, input, ComponentOptions) (packedTracks, bool)
}

func (b componentBuilder) build(ctx context.Context, dev *device.Device, event Event, options ComponentOptions) (track.Tracks, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (track.Tracks, error) {
		c.Fail(options.check())
		options.MinHits = min(options.MinHits, engine.MaxLength)
		in := prepare(c, event)
		if c.Err() == nil && c.OnGPU() {
			if packed, ok := b.onGPU(c, in, options); ok {
				return packed.deliver(c, in), nil
			}
			// The CPU also finds and words whatever is wrong with bad input.
			c.FallBack()
		}
		return b.onCPU(c, in, options).deliver(c, in), nil
	})
}
