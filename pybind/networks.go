package pybind

// The functions here stand in for those of network and finder, whose maps cannot cross as they are.

import (
	"context"
	"encoding/json"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/finder"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/network"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/internal/force"
)

type namedColumn struct {
	Name   string
	Values array.Array
}

func hitsOf(columns []namedColumn) network.Hits {
	hits := network.Hits{}
	for _, column := range columns {
		hits[column.Name] = column.Values
	}
	return hits
}

// newNetwork takes the settings as JSON, which is also how pickles and saved finders hold them.
func newNetwork(ctx context.Context, settings string, weights []network.Weight, forced force.Kernels) (*network.Network, error) {
	var parsed network.Settings
	if err := json.Unmarshal([]byte(settings), &parsed); err != nil {
		return nil, err
	}
	return network.New(force.WithKernels(ctx, forced), parsed, weights)
}

// remakeNetwork is for a forked child. It compiles the network again, because a compiled one holds
// Go maps, which only the runtime that made them can read.
func remakeNetwork(n *network.Network) (*network.Network, error) {
	return network.New(context.Background(), n.Settings(), n.Weights())
}

func remakeFinder(f *finder.Finder) (_ *finder.Finder, err error) {
	parts := f.Parts()
	for _, n := range []**network.Network{&parts.Embedding, &parts.EdgeFilter, &parts.Classifier} {
		if *n != nil && err == nil {
			*n, err = remakeNetwork(*n)
		}
	}
	if parts.Map != nil && err == nil {
		parts.Map, err = parts.Map.Borrow()
	}
	if err != nil {
		return nil, err
	}
	return finder.New(context.Background(), parts, f.Options())
}

type networkFacts struct {
	Model            network.Model
	Dimensions       int
	Needed, Optional []string
}

func factsOfNetwork(n *network.Network) (facts networkFacts) {
	if n != nil {
		facts.Model, facts.Dimensions = n.Settings().Model, n.Dimensions()
		facts.Needed, facts.Optional = n.Columns()
	}
	return facts
}

func embed(ctx context.Context, dev *device.Device, n *network.Network, columns []namedColumn, options network.Options, gauge []int64) (array.Array, error) {
	points, err := network.Embed(withGauge(ctx, gauge), dev, n, hitsOf(columns), options)
	return points.Values, err
}

func scoreEdges(
	ctx context.Context, dev *device.Device, n *network.Network, columns []namedColumn, edges hitgraph.Edges, options network.Options, gauge []int64,
) (array.Array, error) {
	return network.ScoreEdges(withGauge(ctx, gauge), dev, n, hitsOf(columns), edges, options)
}

type finderFacts struct {
	Embedding, EdgeFilter, Classifier networkFacts
	HasMap                            bool
	Triplets                          int
	Options                           finder.Options
	Needed, Optional                  []string
	Device                            string
}

func factsOfFinder(f *finder.Finder) finderFacts {
	parts := f.Parts()
	facts := finderFacts{
		Embedding: factsOfNetwork(parts.Embedding), EdgeFilter: factsOfNetwork(parts.EdgeFilter), Classifier: factsOfNetwork(parts.Classifier),
		HasMap: parts.Map != nil, Options: f.Options(), Device: f.Device(),
	}
	if facts.Needed, facts.Optional = f.Columns(); facts.HasMap {
		facts.Triplets = parts.Map.Len()
	}
	return facts
}

type finderEvent struct {
	Columns                []namedColumn
	Radius, Module, HitIDs array.Array
	Points                 hitgraph.Points
}

func (e finderEvent) event() finder.Event {
	return finder.Event{Columns: hitsOf(e.Columns), Radius: e.Radius, Module: e.Module, HitIDs: e.HitIDs, Points: e.Points}
}

// onEvent lets one of a finder's methods take Python's form of an event.
func onEvent[Result any](
	method func(*finder.Finder, context.Context, *device.Device, finder.Event) (Result, error),
) func(context.Context, *device.Device, *finder.Finder, finderEvent, []int64) (Result, error) {
	return func(ctx context.Context, dev *device.Device, f *finder.Finder, e finderEvent, gauge []int64) (Result, error) {
		return method(f, withGauge(ctx, gauge), dev, e.event())
	}
}

func findBatch(ctx context.Context, dev *device.Device, f *finder.Finder, given []finderEvent) ([]track.Tracks, error) {
	events := make([]finder.Event, len(given))
	for i, e := range given {
		events[i] = e.event()
	}
	return f.FindBatch(ctx, dev, events)
}
