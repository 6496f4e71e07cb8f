package finder

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/network"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// Event holds the hits of one event. Results live where its arrays do.
type Event struct {
	// Columns holds the hits' features by name. Finder.Columns lists those that are read.
	Columns network.Hits
	// Radius holds, for each hit, any quantity that grows along a track. If it is absent, the hits are
	// ordered by their distance from the origin, which needs the columns x, y and z, or r and z.
	Radius array.Array
	// Module holds the integer id of each hit's module, for a finder with a module map.
	Module array.Array
	// HitIDs optionally holds an integer id for each hit, which tracks repeat beside the indices.
	HitIDs array.Array
	// Points holds a point for each hit, for a finder that has neither an embedding nor a map.
	Points hitgraph.Points
}

func (e Event) arraysBesideColumns() []mem.Array {
	return []mem.Array{mem.Array(e.Radius), mem.Array(e.Module), mem.Array(e.HitIDs), mem.Array(e.Points.Values)}
}

// Graph is an event's edges.
type Graph struct {
	// Ends holds the int64 indices of all sources and then of all targets, as an array of shape (2, E) does.
	Ends array.Array
	// Scores holds a float32 for each edge. It is absent if the edges have not been scored.
	Scores array.Array
	// Radius holds the float32 by which each hit is ordered.
	Radius array.Array
}

// Edges views the two halves of Ends.
func (g Graph) Edges() hitgraph.Edges { return hitgraph.EdgeIndex{Ends: g.Ends}.Edges() }

// Close frees the arrays that hold GPU or allocator memory.
func (g Graph) Close() {
	g.Ends.Close()
	g.Scores.Close()
	g.Radius.Close()
}

// Step is the time that one of a finder's steps took.
type Step struct {
	// Name is "features", "embedding", "radius graph", "module map", "filter", "classifier" or a Builder.
	Name    string
	Seconds float64
}

// Trace is the record of a run.
type Trace struct {
	Steps []Step
	// Built is the graph before the edge filter. Final is the one after it, with the classifier's scores.
	Built, Final Graph
	// Tracks is empty for a finder that has no classifier.
	Tracks track.Tracks
}

// Close frees the arrays that hold GPU or allocator memory.
func (t Trace) Close() {
	t.Built.Close()
	t.Final.Close()
	t.Tracks.Close()
}

// Find returns an event's tracks.
func (f *Finder) Find(ctx context.Context, dev *device.Device, event Event) (track.Tracks, error) {
	return use(ctx, dev, f, func(c *engine.Call) track.Tracks {
		r := f.begin(c, event)
		r.buildGraph()
		r.filter()
		r.classify()
		return r.buildTracks()
	})
}

// Graph returns the edges that the classifier would score.
//
// An embedding's edges point outwards. If it was trained as directed, the reversed edges follow them.
func (f *Finder) Graph(ctx context.Context, dev *device.Device, event Event) (Graph, error) {
	return use(ctx, dev, f, func(c *engine.Call) Graph {
		r := f.begin(c, event)
		r.buildGraph()
		r.filter()
		return r.graph()
	})
}

// Score returns the edges of Graph with the classifier's scores.
func (f *Finder) Score(ctx context.Context, dev *device.Device, event Event) (Graph, error) {
	return use(ctx, dev, f, func(c *engine.Call) Graph {
		r := f.begin(c, event)
		r.buildGraph()
		r.filter()
		r.classify()
		return r.graph()
	})
}

// Trace is Find with the time of each step, and with the edges between the steps.
func (f *Finder) Trace(ctx context.Context, dev *device.Device, event Event) (Trace, error) {
	return use(ctx, dev, f, func(c *engine.Call) (trace Trace) {
		r := f.begin(c, event)
		r.buildGraph()
		trace.Built = r.graph()
		if r.filter(); f.parts.Classifier != nil {
			r.classify()
			trace.Tracks = r.buildTracks()
		}
		trace.Steps, trace.Final = r.steps, r.graph()
		return trace
	})
}

// FindBatch returns what Find would for each event, or an error that names the first bad one.
//
// On the CPU the events spread over the threads. On a GPU several are in flight at once, so that one's
// transfers overlap another's work. They are never joined, because batch statistics would mix them.
func (f *Finder) FindBatch(ctx context.Context, dev *device.Device, events []Event) ([]track.Tracks, error) {
	if f == nil {
		return nil, errNoFinder
	}
	return engine.Batch[Event, track.Tracks]{
		Arrays: func(e Event) []mem.Array {
			arrays := e.arraysBesideColumns()
			for _, column := range e.Columns {
				arrays = append(arrays, mem.Array(column))
			}
			return arrays
		},
		Size: func(e Event) (work int) {
			for _, column := range e.Columns {
				work = max(work, f.work(column.Len()))
			}
			return work
		},
		BreakEven: workWorthAGPU,
		Preferred: f.home,
		Alone: func(ctx context.Context, dev *engine.Device, e Event) (track.Tracks, error) {
			return f.Find(ctx, (*device.Device)(dev), e)
		},
	}.Run(ctx, (*engine.Device)(dev), events)
}

// workWorthAGPU is a few milliseconds of one core, in the units of work.
const workWorthAGPU = 50

// work guesses the millions of multiplications for an event, before its edges are known.
func (f *Finder) work(hits int) (millions int) {
	const usualEdgesOfHit = 8
	for _, n := range f.parts.networks() {
		millions += int(n.Work(hits, usualEdgesOfHit*hits) / 1e6)
	}
	return millions
}
