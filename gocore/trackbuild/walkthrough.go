package trackbuild

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// WalkthroughOptions are the settings of Walkthrough. A field that is left out gets its default.
type WalkthroughOptions struct {
	// ScoreCut drops every edge whose score is not above it, before anything else.
	ScoreCut float32
	// ThMin is the lowest score at which an edge is kept because it is the best that leaves its hit.
	ThMin float32
	// ThAdd is the score above which an edge is always kept.
	ThAdd float32
	// MinHits is the number of hits of the shortest track. It must be at least 2.
	MinHits int
	// KeepZeros makes a zero a value like any other. Otherwise a zero field gets its default.
	KeepZeros bool
}

// DefaultWalkthroughOptions returns the usual settings of acorn, which keeps tracks of two hits.
func DefaultWalkthroughOptions() WalkthroughOptions {
	return WalkthroughOptions{ScoreCut: 0.01, ThMin: 0.1, ThAdd: 0.6, MinHits: 2, KeepZeros: true}
}

func (o WalkthroughOptions) checked() (WalkthroughOptions, error) {
	same, err := DWalkOptions{o.ScoreCut, o.ThMin, o.ThAdd, o.MinHits, Length, true}.checked()
	o.MinHits = same.MinHits
	return o, err
}

// Walkthrough builds the tracks of acorn's FastWalkthrough, in mode 0 and without reusing hits.
//
// Like D-Walk, it takes each component without a branch as a track, if that has three hits. In the
// other components it keeps the strong edges, and each hit's best way out. The hits then take
// turns, inner ones first. A hit that is still free takes the longest path of free hits that starts
// there. Ties go to the earliest edge.
//
// The turns within a component are sequential, so a GPU gives each component one thread. If the cut
// leaves a component of over 1,024 edges, as an untrained network's scores do, the CPU does the work
// instead. The result's Device then says "cpu".
func Walkthrough(ctx context.Context, dev *device.Device, event Event, options WalkthroughOptions) (track.Tracks, error) {
	return walkthrough.build(ctx, dev, event, options)
}

var walkthrough = builder[WalkthroughOptions]{DefaultWalkthroughOptions(), walkthroughOnCPU, walkthroughOnGPU}
