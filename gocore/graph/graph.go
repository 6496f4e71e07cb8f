// Package graph runs breadth-first search, shortest paths, components, PageRank and degree queries
// on all CPU cores or on a GPU.
//
// A Graph is immutable. Its vertices are the positions 0 to NumVertices-1, and results are indexed
// by position and live where the graph does. An automatic device runs there too; any other copies
// what it needs for each call, so move a graph with To if it is used more than once. A graph that
// is larger than a GPU's memory is paged: see ToWithin.
package graph

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const none = -1

var errClosed = fault.New(gocore.ErrClosed, "the graph is nil or closed")

// Graph is a directed or undirected graph in compressed rows.
type Graph struct {
	out      rows
	directed bool
	ids      mem.Array
	// integral says that the weights were given as integers, though they may be stored as floats.
	integral bool
	facts    facts

	paged  *paged // if the rows stay on the host, though the graph lives on a GPU
	base   *Graph // whose memory this graph shares
	users  atomic.Int32
	closed atomic.Bool

	mu    sync.Mutex
	in    rows        // the transpose of a directed graph, once something has needed it
	owned []mem.Array // freed with the last user
}

// Directed reports whether edges have a direction.
func (g *Graph) Directed() bool { return g.directed }

// NumVertices returns the number of vertices.
func (g *Graph) NumVertices() int { return g.out.vertices() }

// NumEdges returns the number of edges. An undirected edge counts once.
func (g *Graph) NumEdges() int { return g.facts.edges }

// Weighted reports whether the edges have weights.
func (g *Graph) Weighted() bool { return g.out.weights.Present() }

// VertexIDs returns a view of each position's int64 id, ascending, if the graph was renumbered.
func (g *Graph) VertexIDs() array.Array { return array.Array(g.ids.Borrowed()) }

// Device returns "cpu" or "cuda:N".
func (g *Graph) Device() string {
	if on := g.home().GPU(); on != nil {
		return on.Name
	}
	return "cpu"
}

// home returns an array that is where the graph lives.
func (g *Graph) home() mem.Array {
	if g.paged != nil {
		return g.paged.Memory()
	}
	return g.out.offsets
}

// Close frees the graph's memory, once its views are closed and its running calls have ended too.
// It may be called more than once.
func (g *Graph) Close() {
	if g != nil && !g.closed.Swap(true) {
		g.release()
	}
}

func (g *Graph) retain() bool {
	for users := g.users.Load(); users > 0; users = g.users.Load() {
		if g.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
	return false
}

func (g *Graph) release() {
	if g.users.Add(-1) > 0 {
		return
	}
	if g.paged != nil {
		g.paged.close()
	}
	for _, a := range g.owned {
		a.Close()
	}
	if g.base != nil {
		g.base.release()
	}
}

// adopt makes a new graph the owner of its arrays, apart from borrowed ones.
func (g *Graph) adopt(c *engine.Call) (*Graph, error) {
	if err := c.Err(); err != nil {
		return nil, err
	}
	g.users.Store(1)
	g.owned = append(g.out.arrays(), g.ids)
	for _, a := range g.owned {
		c.Keep(a)
	}
	return g, nil
}

// run is engine.Run for a call that reads a graph.
func run[Result any](ctx context.Context, dev *device.Device, g *Graph, work func(*engine.Call) (Result, error)) (Result, error) {
	if g == nil || g.closed.Load() || !g.retain() {
		return *new(Result), errClosed
	}
	defer g.release()
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Result, error) {
		if c.Locate(g.home()); c.Err() != nil {
			return *new(Result), c.Err()
		}
		return work(c)
	})
}

// derive is run for a call that makes a graph, which is closed if the call fails at its very end.
func (g *Graph) derive(ctx context.Context, dev *device.Device, work func(*engine.Call) (*Graph, error)) (*Graph, error) {
	var made *Graph
	result, err := run(ctx, dev, g, func(c *engine.Call) (_ *Graph, err error) {
		made, err = work(c)
		return made, err
	})
	if err != nil {
		made.Close()
	}
	return result, err
}

func (g *Graph) checkSource(source int) error {
	if source < 0 || source >= g.NumVertices() {
		return fault.Value("source is %d, but the graph has %d vertices", source, g.NumVertices())
	}
	return nil
}

func (g *Graph) checkWeights() error {
	if g.facts.badWeight {
		return fault.Value("the graph has a negative or NaN weight")
	}
	return nil
}
