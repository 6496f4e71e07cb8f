// Package graph runs graph algorithms on all CPU cores or on a GPU.
//
// A Graph is immutable. Its vertices are the indices 0 to NumVertices-1. Functions take indices,
// and results are ordered by vertex index. Every vertex also has an id, which is what your data calls
// it: see ID and Position.
//
// Results live where the graph does. With device.Auto, algorithms run there too. Any other device
// copies the graph for each call, so move a graph with To if it is used more than once. A graph that
// is larger than a GPU's memory is paged, which means that it is processed out of core: see
// ToWithin.
package graph

import (
	"cmp"
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Graph is a directed or undirected graph in compressed sparse rows (CSR).
type Graph struct{ rows *csr.Store }

// store returns nil for a nil graph, which the calls that return errors then refuse.
func (g *Graph) store() *csr.Store {
	if g == nil {
		return nil
	}
	return g.rows
}

func wrap(store *csr.Store, err error) (*Graph, error) {
	if err != nil {
		return nil, err
	}
	return &Graph{store}, nil
}

// derive runs a call that makes another graph from this one.
func (g *Graph) derive(ctx context.Context, dev *device.Device, work func(*engine.Call) *csr.Store) (*Graph, error) {
	return wrap(csr.Derive(ctx, dev, g.store(), work))
}

// described returns the store for the methods that cannot fail. A nil graph is an empty one to them.
func (g *Graph) described() *csr.Store { return cmp.Or(g.store(), &noGraph) }

var noGraph csr.Store

// Directed reports whether edges have a direction.
func (g *Graph) Directed() bool { return g.described().Facts().Directed }

// NumVertices returns the number of vertices.
func (g *Graph) NumVertices() int { return max(g.described().Out().Vertices(), 0) }

// NumEdges returns the number of edges. An undirected edge counts once.
func (g *Graph) NumEdges() int { return g.described().Facts().Edges }

// Weighted reports whether the edges have weights.
func (g *Graph) Weighted() bool { return g.described().Out().Weights.Present() }

// IntegerWeights reports whether the weights were given as integers. Those beyond 32 bits are
// stored as float64, and Edges returns them so.
func (g *Graph) IntegerWeights() bool { return g.Weighted() && g.rows.Facts().Integral }

// Close frees the graph's memory, once its views are closed and its running calls have ended too.
// It may be called more than once.
func (g *Graph) Close() { g.store().Close() }

func (g *Graph) checkVertex(name fault.Field, position int) error {
	if position < 0 || position >= g.NumVertices() {
		return fault.Value("%s is %d, but the graph has %d vertices", name, position, g.NumVertices())
	}
	return nil
}
