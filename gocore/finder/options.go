package finder

import (
	"cmp"
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/network"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

// Builder names an algorithm of package trackbuild.
type Builder string

// The builders, under the names that they have in Python.
const (
	DWalk           Builder = "dwalk"
	Walkthrough     Builder = "walkthrough"
	Components      Builder = "component_tracks"
	JunctionRemoval Builder = "junction_removal"
)

// Options are the settings of a Finder. A field that is left out gets its default.
type Options struct {
	// Radius joins the hits whose points are at most this far apart. It has no default, and a finder
	// with a module map must not have one.
	Radius float64 `json:"radius"`
	// MaxNeighbors, if not 0, lets each point keep only that many of its nearest.
	MaxNeighbors int `json:"max_neighbors"`
	// FilterCut drops the edges that the edge filter scores at or below it.
	FilterCut float32 `json:"filter_cut"`
	// Precision is that of all the networks. The default is network.Float32.
	Precision network.Precision `json:"precision"`

	// Builder is DWalk by default. The fields after it are its options, and have its defaults. A
	// builder ignores those that it does not have.
	Builder  Builder           `json:"builder"`
	ScoreCut float32           `json:"score_cut"`
	ThMin    float32           `json:"th_min"`
	ThAdd    float32           `json:"th_add"`
	MinHits  int               `json:"min_hits"`
	Metric   trackbuild.Metric `json:"metric"`

	// KeepZeros makes a zero a value like any other. Otherwise a zero field gets its default.
	KeepZeros bool `json:"-"`
}

// DefaultOptions returns the defaults for a builder.
func DefaultOptions(builder Builder) Options {
	usual := trackbuild.DefaultDWalkOptions()
	switch builder {
	case Walkthrough:
		own := trackbuild.DefaultWalkthroughOptions()
		usual.ScoreCut, usual.ThMin, usual.ThAdd, usual.MinHits = own.ScoreCut, own.ThMin, own.ThAdd, own.MinHits
	case Components:
		usual.ScoreCut = trackbuild.DefaultComponentOptions().ScoreCut
	case JunctionRemoval:
		usual.ScoreCut = trackbuild.DefaultJunctionRemovalOptions().ScoreCut
	}
	return Options{
		Precision: network.Float32, Builder: builder,
		ScoreCut: usual.ScoreCut, ThMin: usual.ThMin, ThAdd: usual.ThAdd, MinHits: usual.MinHits, Metric: usual.Metric, KeepZeros: true,
	}
}

func (o Options) withDefaults() Options {
	o = defaults.Fill(o, DefaultOptions(cmp.Or(o.Builder, DWalk)))
	o.KeepZeros = true
	return o
}

// finite replaces infinities, which JSON lacks, by numbers that have the same effect.
func (o Options) finite() Options {
	o.Radius = min(o.Radius, math.MaxFloat32)
	for _, cut := range []*float32{&o.FilterCut, &o.ScoreCut, &o.ThMin, &o.ThAdd} {
		*cut = max(min(*cut, math.MaxFloat32), -math.MaxFloat32)
	}
	return o
}

func (o Options) check(ctx context.Context, parts Parts) error {
	switch {
	case parts.Map != nil && (o.Radius != 0 || o.MaxNeighbors != 0):
		return fault.Value("{Radius} and {MaxNeighbors} are for an embedding, and not for a module map")
	case parts.Map == nil && !(o.Radius > 0):
		return fault.Value("{Radius} is %v, but an embedding needs one above 0", o.Radius)
	case o.MaxNeighbors < 0:
		return fault.Value("{MaxNeighbors} is %d, but must not be negative", o.MaxNeighbors)
	case math.IsInf(o.Radius, 1) && o.MaxNeighbors == 0:
		return fault.Value("{Radius} is infinite, which needs {MaxNeighbors}")
	case parts.EdgeFilter == nil && o.FilterCut != 0:
		return fault.Value("{FilterCut} is given, but there is no {EdgeFilter}")
	case o.FilterCut != o.FilterCut:
		return fault.Value("{FilterCut} is NaN")
	case o.Precision != network.Float32 && o.Precision != network.Half:
		return fault.Value("{Precision} is %q, but must be %q or %q", o.Precision, network.Float32, network.Half)
	}
	// The builder checks its own options, on an event with no hits.
	none, noValues := array.Of[int32](nil), array.Of[float32](nil)
	_, err := o.build(ctx, nil, trackbuild.Event{Source: none, Target: none, Scores: noValues, Radius: noValues})
	return err
}

func (o Options) build(ctx context.Context, dev *device.Device, event trackbuild.Event) (track.Tracks, error) {
	components := trackbuild.ComponentOptions{ScoreCut: o.ScoreCut, MinHits: o.MinHits, KeepZeros: true}
	switch o.Builder {
	case DWalk:
		return trackbuild.DWalk(ctx, dev, event, trackbuild.DWalkOptions{
			ScoreCut: o.ScoreCut, ThMin: o.ThMin, ThAdd: o.ThAdd, MinHits: o.MinHits, Metric: o.Metric, KeepZeros: true,
		})
	case Walkthrough:
		return trackbuild.Walkthrough(ctx, dev, event, trackbuild.WalkthroughOptions{
			ScoreCut: o.ScoreCut, ThMin: o.ThMin, ThAdd: o.ThAdd, MinHits: o.MinHits, KeepZeros: true,
		})
	case Components:
		return trackbuild.Components(ctx, dev, event, components)
	case JunctionRemoval:
		return trackbuild.JunctionRemoval(ctx, dev, event, components)
	}
	return track.Tracks{}, fault.Value("{Builder} is %q, but must be %q, %q, %q or %q", o.Builder, DWalk, Walkthrough, Components, JunctionRemoval)
}
