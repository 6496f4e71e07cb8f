package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// To returns the graph on a device, as a copy. If it does not fit into a GPU's free memory, it is
// paged as by ToWithin, with most of that memory as the limit.
func (g *Graph) To(ctx context.Context, dev *device.Device) (*Graph, error) {
	return g.derive(ctx, dev, func(c *engine.Call) (*Graph, error) {
		if limit, needed := g.pagingNeeded(c); needed {
			return g.page(c, limit)
		}
		if g.paged != nil && !c.OnGPU() {
			return g.base.sharing(), nil
		}
		return g.copyHere(c)
	})
}

// ToWithin returns a paged graph, which with all its algorithms' scratch and one call's results
// takes at most memoryLimit bytes of a GPU. It keeps as many edges there as fit. The others are
// fetched on demand from the host's rows, which it shares, and page-locks if it can.
//
// Results equal those of a graph that is wholly on the GPU. A limit that is too low for the
// per-vertex state is a gocore.ErrOutOfMemory that states the least that will do. Calls on a paged
// graph and its views take turns.
func (g *Graph) ToWithin(ctx context.Context, dev *device.Device, memoryLimit int) (*Graph, error) {
	return g.derive(ctx, dev, func(c *engine.Call) (*Graph, error) {
		switch {
		case !c.OnGPU():
			return nil, fault.Value("memory_limit applies only to a GPU")
		case memoryLimit < 0:
			return nil, fault.Value("memory_limit is %d, but must not be negative", memoryLimit)
		}
		return g.page(c, memoryLimit)
	})
}

func (g *Graph) copyHere(c *engine.Call) (*Graph, error) {
	clone := func(a mem.Array) mem.Array {
		if a.Present() && (a.GPU() != nil) == c.OnGPU() {
			return c.Copy(a)
		}
		return c.Here(a)
	}
	moved := &Graph{out: g.out.each(clone), ids: clone(g.ids), directed: g.directed, integral: g.integral, facts: g.facts}
	return moved.adopt(c)
}

// sharing returns another graph over the same memory. The caller must be using g.
func (g *Graph) sharing() *Graph {
	g.users.Add(1)
	shared := &Graph{
		out: g.out.each(mem.Array.Borrowed), ids: g.ids.Borrowed(), directed: g.directed, integral: g.integral, facts: g.facts, base: g,
	}
	shared.users.Store(1)
	return shared
}

// pagingNeeded reports whether a copy on the call's GPU would leave its algorithms too little, and
// paging would not.
func (g *Graph) pagingNeeded(c *engine.Call) (limit int, needed bool) {
	if !c.OnGPU() {
		return 0, false
	}
	whole := 0
	for _, a := range g.out.arrays() {
		whole += a.Len() * a.Type().Size()
	}
	if g.directed {
		whole *= 2
	}
	// The most that a resident algorithm takes is a second search's, for the tree of SSSP.
	shape := g.out.shape()
	whole += shape.Workspace + shape.Results + 2*pieceSize*g.out.pieces() + 4*shape.Vertices + shape.Arcs/4
	available := c.AvailableOnGPU()
	limit = available - available/10
	return limit, whole > limit && shape.Least() <= limit
}

// traverse is run for an algorithm. A host graph that does not fit the call's GPU is paged for the
// call. Work is given a lease if, and only if, it is to run paged.
func traverse[Result any](ctx context.Context, dev *device.Device, g *Graph, work func(*engine.Call, *lease) (Result, error)) (Result, error) {
	return run(ctx, dev, g, func(c *engine.Call) (Result, error) {
		served := g
		if g.paged == nil && g.out.offsets.GPU() == nil {
			if limit, needed := g.pagingNeeded(c); needed {
				var err error
				if served, err = g.page(c, limit); err != nil {
					return *new(Result), err
				}
				defer served.Close()
			}
		}
		if served.paged == nil || !c.OnGPU() {
			return work(c, nil)
		}
		l, err := served.lease(c)
		if err != nil {
			return *new(Result), err
		}
		defer l.Close()
		return work(c, l)
	})
}
