package trackbuild

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// Metric says how D-Walk works out the value of a path.
type Metric string

const (
	// ScoreWeightedLength is the float32 sum of a path's scores.
	ScoreWeightedLength Metric = "score_weighted_length"
	// Length is the number of a path's edges. With it, a path out of a component that branches must
	// have at least three edges.
	Length Metric = "length"
)

// NoScoreCut is the ScoreCut that keeps every edge.
const NoScoreCut = -1

// DWalkOptions are the settings of DWalk. A field that is left out gets its default.
type DWalkOptions struct {
	// ScoreCut drops every edge whose score is not above it, before anything else.
	ScoreCut float32
	// ThMin is the lowest score at which an edge is kept because it is the best at both its ends.
	ThMin float32
	// ThAdd is the score above which an edge is always kept.
	ThAdd float32
	// MinHits is the number of hits of the shortest track. It must be at least 2.
	MinHits int
	// Metric is how paths are valued.
	Metric Metric
	// KeepZeros makes a zero a value like any other. Otherwise a zero field gets its default.
	KeepZeros bool
}

// DefaultDWalkOptions returns the defaults of ACTS.
func DefaultDWalkOptions() DWalkOptions {
	return DWalkOptions{ScoreCut: NoScoreCut, ThMin: 0.1, ThAdd: 0.6, MinHits: 3, Metric: ScoreWeightedLength, KeepZeros: true}
}

func (o DWalkOptions) checked() (DWalkOptions, error) {
	switch {
	case math.IsNaN(float64(o.ScoreCut)):
		return o, fault.Value("{ScoreCut} is NaN")
	case math.IsNaN(float64(o.ThMin)):
		return o, fault.Value("{ThMin} is NaN")
	case math.IsNaN(float64(o.ThAdd)):
		return o, fault.Value("{ThAdd} is NaN")
	case o.MinHits < 2:
		return o, fault.Value("{MinHits} is %d, but must be at least 2", o.MinHits)
	case o.Metric != ScoreWeightedLength && o.Metric != Length:
		return o, fault.Value("{Metric} is %q, but must be %q or %q", o.Metric, ScoreWeightedLength, Length)
	}
	o.MinHits = min(o.MinHits, engine.MaxLength)
	return o, nil
}

// floor is the value that a path must exceed.
func (o DWalkOptions) floor() float32 {
	if o.Metric == Length {
		return 2
	}
	return 0
}

// DWalk builds tracks from a scored hit graph. Each track runs from the inside out, and the tracks
// are sorted by the index of their first hit.
//
// D-Walk first points every edge outwards. A connected component without a branch is a track. In
// the other components, it keeps the edges with high scores and those that are the best at both
// their ends. It then takes the most valuable path that starts at a hit with no incoming edge,
// removes the hits of that path, and repeats.
//
// The tracks are exactly those of ACTS's DWalkTrackBuilding, with one exception: a pair of hits that
// is listed twice does not count as a branch.
//
// Input that would take a GPU thousands of dependent passes runs on the CPU instead, and the
// result's Device then says "cpu". That does not happen with ordinary events.
func DWalk(ctx context.Context, dev *device.Device, event Event, options DWalkOptions) (track.Tracks, error) {
	return dwalk.build(ctx, dev, event, options)
}

var dwalk = builder[DWalkOptions]{DefaultDWalkOptions(), dwalkOnCPU, dwalkOnGPU}
