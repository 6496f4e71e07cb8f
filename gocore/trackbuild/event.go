package trackbuild

import (
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// Event is a scored hit graph.
type Event struct {
	// Source and Target hold the indices of each edge's hits, in either order.
	Source, Target array.Array
	// Scores holds a score in [0, 1] for each edge.
	Scores array.Array
	// Radius puts the hits in order. It holds, for each hit, any quantity that grows along a track,
	// such as the distance from the beam or from the origin.
	Radius array.Array
	// HitIDs optionally holds an integer id for each hit. The tracks then have these ids as well as
	// the indices.
	HitIDs array.Array
}

const (
	sourceName = "Event.Source"
	targetName = "Event.Target"
)

func (e Event) size() int { return e.Source.Len() + e.Radius.Len() }

// input is an event whose arrays have matching lengths and the types that the algorithms read.
type input struct {
	source, target mem.Array // both int32 or both int64
	scores         mem.Array
	order          mem.Array // Event.Radius, which need not be a distance from the beam
	hitIDs         mem.Array
}

func prepare(c *engine.Call, event Event) input {
	in := input{
		mem.Array(event.Source), mem.Array(event.Target),
		mem.Array(event.Scores), mem.Array(event.Radius), mem.Array(event.HitIDs),
	}
	c.Require(sourceName, in.source)
	c.Require(targetName, in.target)
	c.Require("Scores", in.scores)
	c.Require("Radius", in.order)
	c.CheckLength(sourceName, in.source)
	c.CheckLength("Radius", in.order)
	c.CheckMatch(targetName, in.target, in.source.Len(), "edges")
	c.CheckMatch("Scores", in.scores, in.source.Len(), "edges")
	c.CheckMatch("HitIDs", in.hitIDs, in.order.Len(), "hits")
	c.CheckIntegers("HitIDs", in.hitIDs)
	c.Locate(in.source, in.target, in.scores, in.order, in.hitIDs)

	indexType := mem.Int64
	if in.source.Type() == mem.Int32 && in.target.Type() == mem.Int32 {
		indexType = mem.Int32
	}
	in.source = c.Input(sourceName, in.source, indexType)
	in.target = c.Input(targetName, in.target, indexType)
	in.scores = c.Input("Scores", in.scores, mem.Float32)
	in.order = c.Input("Radius", in.order, mem.Float32)
	return in
}

// packedTracks is a builder's output, on the side that computed it.
type packedTracks struct{ offsets, hits, labels mem.Array }

func (p packedTracks) deliver(c *engine.Call, hitIDs mem.Array) track.Tracks {
	c.Results(&p.offsets, &p.hits, &p.labels)
	return track.Tracks{
		Offsets: array.Array(p.offsets),
		Hits:    array.Array(p.hits),
		HitIDs:  array.Array(c.Result(c.Gather(hitIDs, p.hits))),
		Labels:  array.Array(p.labels),
		Device:  c.Where(),
	}
}
