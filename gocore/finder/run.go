package finder

import (
	"slices"
	"time"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/columns"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/modulemap"
	"github.com/trackgraph/trackgraph/gocore/network"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

// run takes one event through the steps. All its arrays are on the side where its call runs.
type run struct {
	*Finder
	call   *engine.Call
	device *device.Device // for the steps, which are calls of their own
	event  Event

	radius, ends, scores mem.Array
	steps                []Step
}

// begin chooses the device, and brings the event there.
func (f *Finder) begin(c *engine.Call, event Event) *run {
	r := &run{Finder: f, call: c}
	r.step("features", func() {
		c.Locate(event.arraysBesideColumns()...)
		needed, optional := f.Columns()
		table, hits := openColumns(c, event, needed, optional)
		f.checkBesideColumns(c, event, hits)
		c.Prefer(f.home)
		c.Offload(f.work(hits), workWorthAGPU)
		r.device = (*device.Device)(c.Device())

		here := func(a array.Array) array.Array { return array.Array(c.Here(mem.Array(a))) }
		r.event = Event{Columns: network.Hits{}, HitIDs: here(event.HitIDs), Points: event.Points}
		if f.parts.Map != nil {
			r.event.Module = here(event.Module)
		}
		r.event.Points.Values = here(event.Points.Values)
		for _, name := range slices.Concat(needed, optional) {
			r.event.Columns[name] = array.Array(table.Get(name))
		}
		if r.radius = mem.Array(event.Radius); !r.radius.Present() {
			r.radius = table.Get(columns.Distance)
		}
		r.radius = c.Here(c.Input("Radius", r.radius, mem.Float32))
	})
	return r
}

// openColumns also returns the number of hits, which a finder that needs no column takes from Radius.
func openColumns(c *engine.Call, event Event, needed, optional []string) (*columns.Table, int) {
	if event.Radius.Type() == array.Absent {
		needed = append(slices.Clip(needed), columns.Distance)
	}
	table := columns.Open(c, event.Columns, "the finder", needed, optional)
	if len(needed) == 0 {
		return table, event.Radius.Len()
	}
	return table, table.Hits
}

func (f *Finder) checkBesideColumns(c *engine.Call, event Event, hits int) {
	c.CheckMatch("Radius", mem.Array(event.Radius), hits, "hits")
	c.CheckMatch("HitIDs", mem.Array(event.HitIDs), hits, "hits")
	switch points := event.Points; {
	case f.parts.Map != nil || f.parts.Embedding != nil:
		if points.Values.Type() != array.Absent {
			c.Fail(fault.Value("the event has {Points}, but the finder builds the graph in its own way"))
		}
	case points.Values.Type() == array.Absent:
		c.Fail(fault.Value("the finder has neither an embedding nor a module map, so the event needs {Points}"))
	case points.Dimensions > 0 && points.Values.Len() != hits*points.Dimensions:
		c.Fail(fault.Value("there are %d points, but %d hits", points.Values.Len()/points.Dimensions, hits))
	}
}

// step does some work unless the call has failed. It waits for the GPU afterwards, because the next
// step may use another stream.
func (r *run) step(name string, work func()) {
	if r.call.Err() != nil {
		return
	}
	start := time.Now()
	work()
	r.call.Drain()
	r.steps = append(r.steps, Step{name, time.Since(start).Seconds()})
}

// adopt takes the result of a step's own call.
func (r *run) adopt(a array.Array, err error) mem.Array {
	r.call.Fail(err)
	return r.call.Adopt(mem.Array(a))
}

func (r *run) edges() hitgraph.Edges { return Graph{Ends: array.Array(r.ends)}.Edges() }

func (r *run) score(n *network.Network) mem.Array {
	options := network.Options{Precision: r.options.Precision}
	return r.adopt(network.ScoreEdges(r.call.Context(), r.device, n, r.event.Columns, r.edges(), options))
}

func (r *run) buildGraph() {
	if r.parts.Map == nil {
		r.joinCloseHits()
		return
	}
	r.step("module map", func() {
		given := r.event.Columns
		hits := modulemap.Hits{X: given["x"], Y: given["y"], Z: given["z"], Module: r.event.Module}
		index, err := modulemap.Graph(r.call.Context(), r.device, r.mapFor(r.call), hits)
		r.ends = r.adopt(index.Ends, err)
	})
}

func (r *run) filter() {
	if r.parts.EdgeFilter != nil {
		r.step("filter", func() { r.ends = passingEdges(r.call, r.edges(), r.score(r.parts.EdgeFilter), r.options.FilterCut) })
	}
}

func (r *run) joinCloseHits() {
	c, points, embedding := r.call, r.event.Points, r.parts.Embedding
	if embedding != nil {
		r.step("embedding", func() {
			var err error
			points, err = network.Embed(c.Context(), r.device, embedding, r.event.Columns, network.Options{Precision: r.options.Precision})
			r.adopt(points.Values, err)
		})
	}
	r.step("radius graph", func() {
		options := hitgraph.RadiusOptions{MaxNeighbors: r.options.MaxNeighbors}
		index, err := hitgraph.RadiusGraph(c.Context(), r.device, points, r.options.Radius, options)
		r.ends = r.adopt(index.Ends, err)
		if pointOutwards(c, r.ends, r.radius); embedding != nil && !embedding.Settings().Undirected && c.Err() == nil {
			source, target := mem.Array(r.edges().Source), mem.Array(r.edges().Target)
			r.ends = c.Join(source, target, target, source)
		}
	})
}

func (r *run) classify() {
	if r.parts.Classifier == nil {
		r.call.Fail(fault.Value("the finder has no {Classifier}"))
	}
	r.step("classifier", func() { r.scores = r.score(r.parts.Classifier) })
}

// graph returns copies, so that each result owns its memory.
func (r *run) graph() Graph {
	c := r.call
	ends, scores, radius := c.Copy(r.ends), c.Copy(r.scores), c.Copy(r.radius)
	c.Results(&ends, &scores, &radius)
	return Graph{array.Array(ends), array.Array(scores), array.Array(radius)}
}

func (r *run) buildTracks() (tracks track.Tracks) {
	r.step(string(r.options.Builder), func() {
		var err error
		tracks, err = r.options.build(r.call.Context(), r.device, trackbuild.Event{
			Source: r.edges().Source, Target: r.edges().Target, Scores: array.Array(r.scores), Radius: array.Array(r.radius), HitIDs: r.event.HitIDs,
		})
		var arrays []*mem.Array
		for _, a := range []*array.Array{&tracks.Offsets, &tracks.Hits, &tracks.HitIDs, &tracks.Labels} {
			r.adopt(*a, err)
			arrays = append(arrays, (*mem.Array)(a))
		}
		r.call.Results(arrays...)
	})
	return tracks
}
