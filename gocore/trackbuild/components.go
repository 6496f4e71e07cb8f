package trackbuild

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// ComponentOptions are the settings of Components and JunctionRemoval. A field that is left out
// gets its default.
type ComponentOptions struct {
	// ScoreCut drops every edge whose score is not above it, before anything else. NoScoreCut keeps
	// every edge.
	ScoreCut float32
	// MinHits is the number of hits of the shortest track. It must be at least 2.
	MinHits int
	// KeepZeros makes a zero a value like any other. Otherwise a zero field gets its default.
	KeepZeros bool
}

// DefaultComponentOptions returns the defaults of Components. One false edge joins two particles
// for good, so it keeps only the edges that are more likely true than false.
func DefaultComponentOptions() ComponentOptions {
	return ComponentOptions{ScoreCut: 0.5, MinHits: 3, KeepZeros: true}
}

// DefaultJunctionRemovalOptions returns the defaults of JunctionRemoval. That algorithm only keeps
// the best edges of each hit, so a low cut is enough. It is the same as D-Walk's ThMin.
func DefaultJunctionRemovalOptions() ComponentOptions {
	return ComponentOptions{ScoreCut: 0.1, MinHits: 3, KeepZeros: true}
}

func (o ComponentOptions) checked() (ComponentOptions, error) {
	same := DefaultDWalkOptions()
	same.ScoreCut, same.MinHits = o.ScoreCut, o.MinHits
	same, err := same.checked()
	o.MinHits = same.MinHits
	return o, err
}

// Components makes a track of every connected component, with its hits sorted by radius and then
// by index. The tracks are sorted by the index of their first hit.
func Components(ctx context.Context, dev *device.Device, event Event, options ComponentOptions) (track.Tracks, error) {
	return components.build(ctx, dev, event, options)
}

// JunctionRemoval keeps an edge only if it has the highest score among those that leave its inner
// hit, and also among those that enter its outer hit. A tie goes to the earliest edge. What is left
// are chains of hits, and each chain is a track.
//
// Input with a chain of thousands of hits runs on the CPU, even if a GPU was asked for.
func JunctionRemoval(ctx context.Context, dev *device.Device, event Event, options ComponentOptions) (track.Tracks, error) {
	return junctionRemoval.build(ctx, dev, event, options)
}

var (
	components      = builder[ComponentOptions]{DefaultComponentOptions(), componentsOnCPU, componentsOnGPU}
	junctionRemoval = builder[ComponentOptions]{DefaultJunctionRemovalOptions(), removeJunctionsOnCPU, removeJunctionsOnGPU}
)
