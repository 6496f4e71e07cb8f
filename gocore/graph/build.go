package graph

// This file holds the rules for a graph's vertices, its repeated edges and their order. Every graph
// that is made from a list of edges goes through assemble.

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

func (e Edges) list() csr.EdgeList {
	return csr.EdgeList{Source: mem.Array(e.Source), Target: mem.Array(e.Target), Weights: mem.Array(e.Weights)}
}

// Close frees the arrays that hold GPU or allocator memory.
func (e Edges) Close() {
	e.Source.Close()
	e.Target.Close()
	e.Weights.Close()
}

// EdgeOptions are the settings of FromEdges. The zero value gives a directed graph.
//
// Without NumVertices, Renumber or Vertices, the ends are indices and the highest decides the number
// of vertices. Since ids such as account numbers would then make a vast, empty graph, it is an error
// if over half of the vertices, and over 1,000, would have no edge.
type EdgeOptions struct {
	// Undirected makes an undirected graph. The list may have one direction of each edge, or both.
	Undirected bool
	// NumVertices is the number of vertices. Source and Target then hold indices below it.
	NumVertices int
	// Renumber makes the ids that occur the vertices, in ascending order.
	Renumber bool
	// Vertices, if present, are the ids of all vertices, so that those without edges exist too.
	// They are renumbered in ascending order.
	Vertices array.Array
	// AllowIsolated accepts the ends as indices, however many vertices have no edge.
	AllowIsolated bool
	// Repeats says what becomes of an edge that is listed several times.
	Repeats Repeats
	// SortEdges puts the edges in the order of their sources and targets. Otherwise they keep the
	// order of the list, which takes 4 bytes for each arc unless the list is sorted.
	SortEdges bool
}

// Repeats says what becomes of an edge that is listed several times. A merged edge stands where it
// first occurred.
type Repeats int

const (
	// DefaultRepeats loses no weight: repeats with weights stay as parallel edges, and those without
	// merge. An undirected list in which every row has a mirror of equal weight gives one edge for
	// each such pair.
	DefaultRepeats Repeats = iota
	// MinWeight merges repeats into the lightest.
	MinWeight
	// KeepAll makes an edge of every row.
	KeepAll
	// SumWeights merges repeats into their sum. Without weights it counts them.
	SumWeights
	// MaxWeight merges repeats into the heaviest.
	MaxWeight
)

var merging = map[Repeats]csr.Repeats{
	DefaultRepeats: csr.Least, MinWeight: csr.Least, KeepAll: csr.Keep, SumWeights: csr.Sum, MaxWeight: csr.Greatest,
}

// assemble makes a graph of edges whose ends are indices below options.NumVertices. Integral says
// that any weights were given as integers.
func assemble(c *engine.Call, list csr.EdgeList, ids mem.Array, integral bool, options EdgeOptions) *csr.Store {
	repeats, known := merging[options.Repeats]
	if !known {
		c.Fail(fault.Value("{Repeats} is %d, which is not one of the Repeats constants", options.Repeats))
	}
	if options.Repeats == DefaultRepeats && list.Weights.Present() {
		repeats = csr.Keep
	}
	list = list.Narrowed(c)
	found := list.Survey(c, options.Undirected && options.Repeats == DefaultRepeats)
	plan := csr.Plan{
		Layout:         csr.Layout{Vertices: options.NumVertices, Symmetric: options.Undirected, Repeats: repeats},
		BothDirections: found.Mirrored, Shuffled: found.Unsorted, SortsEdges: options.SortEdges, Integral: integral,
	}
	if plan.Symmetric && !plan.BothDirections {
		plan.Shuffled = found.UnsortedPairs
	}
	return csr.Assemble(c, list, ids, plan)
}

// FromEdges builds a graph where its input lives, on the GPU for GPU input. Self-loops stay.
func FromEdges(ctx context.Context, dev *device.Device, edges Edges, options EdgeOptions) (*Graph, error) {
	return wrap(engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*csr.Store, error) {
		list, ids, resolved := options.numberVertices(c, edges.list().Checked(c))
		return assemble(c, list, ids, !edges.list().Weights.Type().IsFloat(), resolved), nil
	}))
}

// numberVertices returns the edges by index, any ids, and the options with their NumVertices set.
func (o EdgeOptions) numberVertices(c *engine.Call, list csr.EdgeList) (_ csr.EdgeList, ids mem.Array, _ EdgeOptions) {
	const toleratedIsolated = 1000
	switch listed := mem.Array(o.Vertices); {
	case o.NumVertices < 0 || o.NumVertices > engine.MaxLength:
		c.Fail(fault.Value("{NumVertices} is %d, but must be between 0 and %d", o.NumVertices, engine.MaxLength))
	case o.NumVertices != 0 && listed.Present():
		c.Fail(fault.Value("{NumVertices} cannot be combined with {Vertices}"))
	case o.NumVertices != 0 && o.Renumber:
		c.Fail(fault.Value("{NumVertices} cannot be combined with {Renumber}"))
	case listed.Present():
		list, ids = list.RenumberAmong(c, listed)
	case o.Renumber:
		list, ids = list.Renumber(c)
	case o.NumVertices != 0 || o.AllowIsolated:
		o.NumVertices = list.CountVertices(c, o.NumVertices)
	default:
		if o.NumVertices = list.CountVertices(c, 0); list.MostlyIsolated(c, o.NumVertices, toleratedIsolated) {
			c.Fail(fault.Value("the highest vertex index is %d, so most of the %d vertices would have no edge; if the numbers are ids, "+
				"pass {Renumber: true}, and if they are indices, pass {NumVertices}", o.NumVertices-1, o.NumVertices))
		}
	}
	if ids.Present() {
		c.CheckLength("the list of distinct ids", ids)
		o.NumVertices = ids.Len()
	}
	return list, ids, o
}

// ListsBothDirections reports whether every row of a list of indices has a mirror of equal weight.
// It is for a list that is built in parts. DefaultRepeats merges mirrors within each part, which is
// right only if this holds for them all.
func ListsBothDirections(ctx context.Context, dev *device.Device, edges Edges) (bool, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (bool, error) {
		list := edges.list().Checked(c)
		list.CountVertices(c, 0)
		return list.Survey(c, true).Mirrored, nil
	})
}

// Edges returns a row for each edge, as int32 indices, in the order of the graph's input. An
// undirected edge has its lower end first. Those of a paged graph are on the host.
func (g *Graph) Edges(ctx context.Context, dev *device.Device) (Edges, error) {
	return csr.Use(ctx, dev, g.store(), func(c *engine.Call) (Edges, error) {
		l := g.rows.Edges(c)
		return Edges{result(c, l.Source), result(c, l.Target), result(c, l.Weights)}, nil
	})
}
