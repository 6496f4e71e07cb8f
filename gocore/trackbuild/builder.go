package trackbuild

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// settings are the options of a builder.
type settings[Options any] interface {
	// checked returns the options with every count in the range of an int32.
	checked() (Options, error)
}

// build runs one of an algorithm's two forms. The GPU's may give the input back.
func build[Options settings[Options]](
	ctx context.Context, dev *device.Device, event Event, given Options,
	onCPU func(*engine.Call, input, Options) packedTracks,
	onGPU func(*engine.Call, input, Options) (packedTracks, bool),
) (track.Tracks, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (track.Tracks, error) {
		options, err := given.checked()
		c.Fail(err)
		in := prepare(c, event)
		if err := c.Err(); err != nil {
			return track.Tracks{}, err
		}
		if c.OnGPU() {
			if packed, ok := onGPU(c, in, options); ok {
				return packed.deliver(c, in), nil
			}
			// The CPU also finds and words whatever is wrong with bad input.
			c.FallBack()
		}
		return onCPU(c, in, options).deliver(c, in), nil
	})
}
