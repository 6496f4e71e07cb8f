package graph

import (
	"cmp"
	"context"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Neighbors returns the distinct int32 indices to which a vertex has an edge, in ascending order.
// With In, it returns those that have an edge to the vertex.
func (g *Graph) Neighbors(ctx context.Context, dev *device.Device, position int, direction Direction) (array.Array, error) {
	return csr.Use(ctx, dev, g.store(), func(c *engine.Call) (array.Array, error) {
		if err := g.checkVertex("position", position); err != nil {
			return array.Array{}, err
		}
		found := slices.Clone(g.along(c, direction).KeptTargets(c, position))
		slices.Sort(found)
		return result(c, c.Copy(mem.Of(slices.Compact(found)))), nil
	})
}

// HasEdge reports whether an edge leads from one index to another.
func (g *Graph) HasEdge(ctx context.Context, dev *device.Device, source, target int) (bool, error) {
	return csr.Use(ctx, dev, g.store(), func(c *engine.Call) (bool, error) {
		if err := cmp.Or(g.checkVertex("source", source), g.checkVertex("target", target)); err != nil {
			return false, err
		}
		return g.rows.Out().HasArc(c, source, int32(target)), nil
	})
}

// WeightedDegrees is Degrees with each edge counted by its weight, in float64. For a paged graph
// they are summed on the CPU.
func WeightedDegrees(ctx context.Context, dev *device.Device, g *Graph, vertices Vertices, direction Direction) (array.Array, error) {
	return csr.Use(ctx, dev, g.store(), func(c *engine.Call) (array.Array, error) {
		q, rows := newQuery(c, g, vertices, direction), g.along(c, direction)
		if err := c.Err(); err != nil {
			return array.Array{}, err
		}
		if c.OnGPU() && rows.Offsets.GPU() != nil {
			sums := c.NewGPU(mem.Float64, q.Count)
			engine.Launch(c, cuda.WeightedDegrees, 32*q.Count, cuda.WeightedDegreesArgs{
				Grid: c.Link(), Rows: rows.OnGPU(c), List: engine.Integers(c.ToGPU(q.List)), First: int32(q.First), Count: int64(q.Count),
				Symmetric: !g.Directed(), Sums: engine.Ptr[float64](sums),
			})
			if c.Wait() {
				return result(c, sums), nil
			}
		}
		c.FallBack()
		return result(c, weightedDegreesOnCPU(c, rows.OnHost(c), q, !g.Directed())), nil
	})
}

func weightedDegreesOnCPU(c *engine.Call, r *csr.Host, q csr.Query, symmetric bool) mem.Array {
	list, degrees := c.Int64s(q.List), c.NewHost(mem.Float64, q.Count)
	if i := slices.IndexFunc(list, func(vertex int64) bool { return uint64(vertex) >= uint64(q.Vertices) }); i >= 0 {
		c.Fail(fault.Value("vertices[%d] is %d, but the graph has %d vertices", i, list[i], q.Vertices))
	}
	sums := mem.Slice[float64](degrees)
	c.For(len(sums), csr.VertexGrain, func(_, first, limit int) {
		for i := first; i < limit; i++ {
			vertex, sum := int64(q.First+i), 0.0
			if q.List.Present() {
				vertex = list[i]
			}
			for arc := r.Offsets[vertex]; arc < r.Offsets[vertex+1]; arc++ {
				if r.Keeps(arc) {
					sum += r.Weights.At(arc) * float64(1+engine.One(symmetric && int64(r.Targets[arc]) == vertex))
				}
			}
			sums[i] = sum
		}
	})
	return degrees
}
