package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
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
	// KeepRepeats keeps every edge of the list. It is short for Repeats: KeepAll.
	KeepRepeats bool
	Repeats     Repeats
	// Vertices, if present, are the ids of all vertices, so that those without edges exist too.
	// They are renumbered in ascending order.
	Vertices array.Array
}

// Repeats says what becomes of an edge that is listed several times.
type Repeats int

// All but KeepAll merge the repeats into one edge. Without weights, SumWeights counts them.
const (
	MinWeight  = Repeats(csr.Least)
	KeepAll    = Repeats(csr.Keep)
	SumWeights = Repeats(csr.Sum)
	MaxWeight  = Repeats(csr.Greatest)
)

// assemble makes a graph of edges whose ends are positions.
func assemble(c *engine.Call, list csr.EdgeList, layout csr.Layout, ids mem.Array, integral bool) *csr.Store {
	if layout.Repeats < csr.Least || layout.Repeats > csr.Greatest {
		c.Fail(fault.Value("{Repeats} is %d, which is none of its constants", layout.Repeats))
	}
	rows := csr.Build(c, list, layout)
	if layout.Repeats == csr.Sum && list.Weights.Type() == mem.Int32 {
		if narrow, fits := c.TryInput(rows.Weights, mem.Int32); fits {
			rows.Weights = narrow
		}
	}
	return csr.New(c, rows, ids, !layout.Symmetric, integral)
}

// FromEdges builds a graph where its input lives, on the GPU for GPU input. Self-loops stay.
func FromEdges(ctx context.Context, dev *device.Device, edges Edges, options EdgeOptions) (*Graph, error) {
	return wrap(engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*csr.Store, error) {
		if options.NumVertices < 0 || options.NumVertices > engine.MaxLength {
			c.Fail(fault.Value("{NumVertices} is %d, but must be between 0 and %d", options.NumVertices, engine.MaxLength))
		}
		listed := mem.Array(options.Vertices)
		if options.NumVertices != 0 && listed.Present() {
			c.Fail(fault.Value("{NumVertices} cannot be combined with {Vertices}"))
		} else if options.NumVertices != 0 && options.Renumber {
			c.Fail(fault.Value("{NumVertices} cannot be combined with {Renumber}"))
		}
		given := csr.EdgeList{Source: mem.Array(edges.Source), Target: mem.Array(edges.Target), Weights: mem.Array(edges.Weights)}
		list, layout := given.Checked(c), csr.Layout{Symmetric: options.Undirected, Repeats: csr.Repeats(options.Repeats)}
		if options.KeepRepeats {
			if options.Repeats != MinWeight && options.Repeats != KeepAll {
				c.Fail(fault.Value("{KeepRepeats} cannot be combined with {Repeats}"))
			}
			layout.Repeats = csr.Keep
		}
		var ids mem.Array
		switch {
		case listed.Present():
			list, ids = list.RenumberAmong(c, listed)
		case options.Renumber:
			list, ids = list.Renumber(c)
		default:
			layout.Vertices = list.CountVertices(c, options.NumVertices)
		}
		if ids.Present() {
			c.CheckLength("the list of distinct ids", ids)
			layout.Vertices = ids.Len()
		}
		return assemble(c, list, layout, ids, !given.Weights.Type().IsFloat()), nil
	}))
}

// Edges returns a row for each edge, as int32 positions, with an undirected edge's lower end first.
// Those of a paged graph are on the host.
func (g *Graph) Edges(ctx context.Context, dev *device.Device) (Edges, error) {
	return csr.Use(ctx, dev, g.store(), func(c *engine.Call) (Edges, error) {
		l := g.rows.Edges(c)
		return Edges{result(c, l.Source), result(c, l.Target), result(c, l.Weights)}, nil
	})
}
