package graph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Edges is an edge list. Weights may be absent.
type Edges struct{ Source, Target, Weights array.Array }

// Close frees the arrays that hold GPU or allocator memory.
func (e Edges) Close() {
	e.Source.Close()
	e.Target.Close()
	e.Weights.Close()
}

// EdgeOptions are the settings of FromEdges. The zero value gives a directed graph.
type EdgeOptions struct {
	// Undirected gives the same graph whether the list holds one direction of an edge or both.
	Undirected bool
	// NumVertices, if not 0, is the number of vertices. Otherwise the highest id decides it.
	NumVertices int
	// Renumber makes the ids that occur the vertices, in ascending order. Otherwise ids are positions.
	Renumber bool
	// KeepRepeats keeps every edge of the list. Otherwise repeats merge into the lightest.
	KeepRepeats bool
}

type edgeList struct{ source, target, weights mem.Array }

// FromEdges builds a graph where its input lives, on the GPU for GPU input. Self-loops stay.
func FromEdges(ctx context.Context, dev *device.Device, edges Edges, options EdgeOptions) (*Graph, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*Graph, error) {
		list := edgeList{mem.Array(edges.Source), mem.Array(edges.Target), mem.Array(edges.Weights)}
		if options.NumVertices < 0 || options.NumVertices > engine.MaxLength {
			c.Fail(fault.Value("num_vertices is %d, but must be between 0 and %d", options.NumVertices, engine.MaxLength))
		}
		if options.Renumber && options.NumVertices != 0 {
			c.Fail(fault.Value("num_vertices cannot be combined with renumber"))
		}
		g := &Graph{directed: !options.Undirected, integral: !list.weights.Type().IsFloat()}
		list = list.prepare(c)
		var vertices int
		if options.Renumber {
			list, g.ids = renumber(c, list)
			c.CheckLength("the list of distinct ids", g.ids)
			vertices, g.ids = g.ids.Len(), c.Result(g.ids)
		} else {
			vertices = countVertices(c, list, options.NumVertices)
		}
		g.out = buildRows(c, list, vertices, options.Undirected, options.KeepRepeats)
		g.survey(c, false)
		g.out = g.out.each(c.Result)
		return g.adopt(c)
	})
}

func (l edgeList) prepare(c *engine.Call) edgeList {
	c.Require("source", l.source)
	c.Require("target", l.target)
	c.CheckMatch("target", l.target, l.source.Len(), "edges")
	c.CheckMatch("weights", l.weights, l.source.Len(), "edges")
	c.Locate(l.source, l.target, l.weights)
	idType := mem.Int64
	if l.source.Type() == mem.Int32 && l.target.Type() == mem.Int32 {
		idType = mem.Int32
	}
	return edgeList{c.Input("source", l.source, idType), c.Input("target", l.target, idType), storedWeights(c, l.weights)}
}

// storedWeights converts to the narrowest stored type that is exact.
func storedWeights(c *engine.Call, weights mem.Array) mem.Array {
	switch t := weights.Type(); {
	case t == mem.Float64:
		return c.Input("weights", weights, mem.Float64)
	case t.IsFloat():
		return c.Input("weights", weights, mem.Float32)
	case t == mem.Bool:
		weights = weights.As(mem.Uint8)
	}
	if narrow, ok := c.TryInput(weights, mem.Int32); ok {
		return narrow
	}
	return c.Input("weights", weights, mem.Float64)
}

// countVertices checks that ids can serve as positions.
func countVertices(c *engine.Call, l edgeList, given int) int {
	if c.Err() != nil || l.source.Len() == 0 {
		return given
	}
	limit, advice := given, "but num_vertices is lower"
	if given == 0 {
		limit, advice = engine.MaxLength, "which cannot be a position; use renumber"
	}
	if highest := highestID(c, l); highest < uint64(limit) {
		return max(given, int(highest)+1)
	}
	source, target := wideOnHost(c, l.source), wideOnHost(c, l.target)
	for i := 0; i < len(source) && c.Err() == nil; i++ {
		for end, id := range [2]int64{source[i], target[i]} {
			if id < 0 {
				advice = "which cannot be a position; use renumber"
			}
			if id < 0 || id >= int64(limit) {
				c.Fail(fault.Value("%s[%d] is %d, %s", [2]string{"source", "target"}[end], i, id, advice))
			}
		}
	}
	return 0
}

func wideOnHost(c *engine.Call, a mem.Array) []int64 {
	return mem.Slice[int64](c.Input("", c.ToHost(a), mem.Int64))
}

// CSR is a graph in compressed sparse rows. Weights may be absent.
type CSR struct{ Offsets, Targets, Weights array.Array }

// CSROptions are the settings of FromCSR. The zero value gives a directed graph.
type CSROptions struct {
	// Undirected declares that the rows list both directions of every edge, which is checked.
	Undirected bool
	// Borrow uses arrays in place if their types allow. They must then outlive the graph, unchanged.
	Borrow bool
}

// FromCSR checks rows and takes them as they are, unsorted or with repeats.
func FromCSR(ctx context.Context, dev *device.Device, csr CSR, options CSROptions) (*Graph, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*Graph, error) {
		offsets, targets, weights := mem.Array(csr.Offsets), mem.Array(csr.Targets), mem.Array(csr.Weights)
		c.Require("targets", targets)
		c.CheckMatch("weights", weights, targets.Len(), "targets")
		if offsets.Len() == 0 || offsets.Len()-1 > math.MaxInt32 {
			c.Fail(fault.Value("offsets has %d entries, but needs one more than there are vertices, of which the limit is %d",
				offsets.Len(), engine.MaxLength))
		}
		c.Locate(offsets, targets, weights)
		own := func(given, stored mem.Array) mem.Array {
			if stored = c.Result(stored); stored == given.Borrowed() && stored.Present() && !options.Borrow {
				return c.Copy(stored)
			}
			return stored
		}
		g := &Graph{directed: !options.Undirected, integral: !weights.Type().IsFloat(), out: rows{
			offsets: own(offsets, c.Input("offsets", offsets.Borrowed(), mem.Int64)),
			targets: own(targets, c.Input("targets", targets.Borrowed(), mem.Int32)),
			weights: own(weights, storedWeights(c, weights.Borrowed())),
		}}
		g.survey(c, true)
		return g.adopt(c)
	})
}

// Edges returns a row for each edge, as int32 positions, with an undirected edge's lower end first.
// Those of a paged graph are on the host.
func (g *Graph) Edges(ctx context.Context, dev *device.Device) (Edges, error) {
	return run(ctx, dev, g, func(c *engine.Call) (Edges, error) {
		if g.paged != nil {
			c.StayOnHost()
		}
		l := listEdges(c, g.out, !g.directed, g.facts.edges)
		return Edges{array.Array(c.Result(l.source)), array.Array(c.Result(l.target)), array.Array(c.Result(l.weights))}, nil
	})
}

// The steps of building, each on the side where the call runs.

func highestID(c *engine.Call, l edgeList) uint64 {
	if c.OnGPU() {
		return highestIDOnGPU(c, l)
	}
	return max(highestOnCPU(c, l.source), highestOnCPU(c, l.target))
}

func renumber(c *engine.Call, l edgeList) (positions edgeList, ids mem.Array) {
	switch {
	case c.Err() != nil:
		return l, ids
	case c.OnGPU():
		return renumberOnGPU(c, l)
	default:
		return renumberOnCPU(c, l)
	}
}

func buildRows(c *engine.Call, l edgeList, vertices int, symmetric, keepRepeats bool) rows {
	switch {
	case c.Err() != nil:
		return rows{}
	case c.OnGPU():
		return buildRowsOnGPU(c, l, vertices, symmetric, keepRepeats)
	default:
		return buildRowsOnCPU(c, l, vertices, symmetric, keepRepeats)
	}
}

func listEdges(c *engine.Call, r rows, symmetric bool, count int) edgeList {
	l := edgeList{c.New(mem.Int32, count), c.New(mem.Int32, count), c.New(r.weights.Type(), count)}
	if c.OnGPU() {
		listEdgesOnGPU(c, r, symmetric, l)
	} else {
		listEdgesOnCPU(c, r.onHost(c), symmetric, l)
	}
	return l
}
