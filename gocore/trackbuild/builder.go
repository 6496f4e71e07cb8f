package trackbuild

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// settings are the options of a builder.
type settings[Options any] interface {
	// checked returns the options with every count in the range of an int32.
	checked() (Options, error)
}

// builder holds the two forms of an algorithm. The GPU's form returns false to hand the input back
// to the CPU.
type builder[Options settings[Options]] struct {
	defaults Options
	onCPU    func(*engine.Call, input, Options) packedTracks
	onGPU    func(*engine.Call, input, Options) (packedTracks, bool)
}

func (b builder[Options]) options(given Options) (Options, error) {
	return defaults.Fill(given, b.defaults).checked()
}

// breakEven is the number of hits and edges from which uploading an event pays.
const breakEven = 9_000

func (b builder[Options]) build(ctx context.Context, dev *device.Device, event Event, given Options) (track.Tracks, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (track.Tracks, error) {
		options, err := b.options(given)
		c.Fail(err)
		c.ShareGPU()
		in := prepare(c, event)
		if err := c.Err(); err != nil {
			return track.Tracks{}, err
		}
		if c.Offload(event.size(), breakEven); c.OnGPU() {
			if packed, ok := b.onGPU(c, in, options); ok {
				return packed.deliver(c, in.hitIDs), nil
			}
		}
		// Bad input comes here from the GPU too, because the CPU's form says what is wrong with it.
		c.FallBack()
		return b.onCPU(c, in, options).deliver(c, in.hitIDs), nil
	})
}
