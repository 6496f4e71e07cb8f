package trackbuild

import (
	"cmp"
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// ComponentOptions are the settings of Components and JunctionRemoval. The zero value means the
// defaults. To change some of them, start from DefaultComponentOptions.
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

func (o ComponentOptions) checked() (ComponentOptions, error) {
	o = cmp.Or(o, DefaultComponentOptions())
	same := DefaultDWalkOptions()
	same.ScoreCut, same.MinHits = o.ScoreCut, o.MinHits
	same, err := same.checked()
	return ComponentOptions{same.ScoreCut, same.MinHits}, err
}

// Components makes a track of every connected component, with its hits sorted by radius and then
// position. The tracks are sorted by the position of their first hit.
func Components(ctx context.Context, dev *device.Device, event Event, options ComponentOptions) (track.Tracks, error) {
	return components.build(ctx, dev, event, options)
}

// JunctionRemoval keeps an edge only if it is the best leaving its inner hit and the best entering
// its outer one, the earliest winning ties. That leaves chains, and each is a track.
//
// A GPU hands input back to the CPU if a chain has thousands of hits, which no ordinary event does.
func JunctionRemoval(ctx context.Context, dev *device.Device, event Event, options ComponentOptions) (track.Tracks, error) {
	return junctionRemoval.build(ctx, dev, event, options)
}

var (
	components      = builder[ComponentOptions]{componentsOnCPU, componentsOnGPU}
	junctionRemoval = builder[ComponentOptions]{removeJunctionsOnCPU, removeJunctionsOnGPU}
)
