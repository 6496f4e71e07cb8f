package graph

// These read a result where it lives, and bring only their answer to the host.

import (
	"context"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Reach says how far a search got.
type Reach struct {
	// Reached counts the finite distances, and Farthest is the longest of them.
	Reached  int
	Farthest float64
}

// ReachOf measures the distances of BFS or SSSP.
func ReachOf(ctx context.Context, dev *device.Device, distances array.Array) (Reach, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Reach, error) {
		c.Locate(mem.Array(distances))
		c.CheckLength("distances", mem.Array(distances))
		return measure(c, c.Here(c.Input("distances", mem.Array(distances), mem.Int32, mem.Float32, mem.Float64)), mem.Array{}), nil
	})
}

// measure takes integers in which all bits set stand for infinity, or floats. It also copies them
// into wide as float64, if that is present.
func measure(c *engine.Call, distances, wide mem.Array) Reach {
	switch {
	case c.Err() != nil:
		return Reach{}
	case c.OnGPU():
		engine.Launch(c, cuda.MeasureReach, distances.Len(), cuda.ReachArgs{
			Grid: c.Link(), Distances: engine.Ptr[byte](distances), Type: cuda.Element(distances.Type()),
			Count: int32(distances.Len()), Widened: engine.Ptr[float64](wide),
		})
		reach, _ := engine.Await[cuda.Reach](c)
		return Reach{int(reach.Reached), reach.Farthest}
	case distances.Type() == mem.Float32:
		return measureOnCPU(c, mem.Slice[float32](distances), mem.Slice[float64](wide))
	case distances.Type() == mem.Float64:
		return measureOnCPU(c, mem.Slice[float64](distances), mem.Slice[float64](wide))
	default:
		return measureOnCPU(c, mem.Slice[uint32](distances), mem.Slice[float64](wide))
	}
}

func measureOnCPU[D prim.Word](c *engine.Call, distances []D, wide []float64) (reach Reach) {
	const grain = 1 << 16
	parts, unreached := make([]Reach, len(distances)/grain+1), unreachedOf[D]()
	c.For(len(distances), grain, func(_, first, limit int) {
		most, missed := D(0), 0
		for i, d := range distances[first:limit] {
			// These choose without a branch, since the unreached may lie anywhere.
			isMissed := engine.One(d == unreached)
			if missed += isMissed; len(wide) > 0 {
				wide[first+i] = [2]float64{float64(d), math.Inf(1)}[isMissed]
			}
			if d = [2]D{d, 0}[isMissed]; d > most {
				most = d
			}
		}
		parts[first/grain] = Reach{limit - first - missed, float64(most)}
	})
	for _, part := range parts {
		reach = Reach{reach.Reached + part.Reached, max(reach.Farthest, part.Farthest)}
	}
	return reach
}

// TracePath follows a search's predecessors back from a vertex, and returns the indices that
// lead to it. For the source and for a vertex that was not reached, that is the vertex alone.
func TracePath(ctx context.Context, dev *device.Device, predecessors array.Array, position int) ([]int32, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (path []int32, _ error) {
		c.Locate(mem.Array(predecessors))
		before, n := c.Input("predecessors", mem.Array(predecessors), mem.Int32), predecessors.Len()
		switch {
		case position < 0 || position >= min(n, engine.MaxLength):
			return nil, fault.Value("position is %d, but the graph has %d vertices", position, n)
		case before.GPU() != nil:
			room := c.NewGPU(mem.Int32, n)
			engine.Launch(c, cuda.TracePath, 1, cuda.TraceArgs{
				Predecessors: engine.Ptr[int32](before), Count: int32(n), Last: int32(position), Path: engine.Ptr[int32](room), Mailbox: c.Link().Mailbox,
			})
			length, _ := engine.Await[cuda.Length](c)
			path = engine.Make[int32](c, int(length.Value))
			c.Download(mem.AsBytes(path), room.Address())
		default:
			for vertex, all := int32(position), mem.Slice[int32](before); uint(vertex) < uint(len(all)) && len(path) < n; vertex = all[vertex] {
				path = append(path, vertex)
			}
		}
		slices.Reverse(path)
		return path, nil
	})
}
