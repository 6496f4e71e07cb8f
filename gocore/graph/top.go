package graph

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Leaders holds the highest values in descending order, with their indices.
type Leaders struct {
	Positions []int32
	Values    []float64
}

// Top finds the count highest values of a result, on the device that holds it. A tie goes to the
// lower index. Values that are negative or not finite stand for unreached vertices, and are left
// out.
func Top(ctx context.Context, dev *device.Device, values array.Array, count int) (Leaders, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Leaders, error) {
		c.Locate(mem.Array(values))
		c.CheckLength("values", mem.Array(values))
		return top(c, mem.Array(values), count), nil
	})
}

func top(c *engine.Call, values mem.Array, count int) Leaders {
	if count < 0 {
		c.Fail(fault.Value("count is %d, but must not be negative", count))
	}
	values = c.Here(c.Input("values", values, mem.Float32, mem.Float64))
	switch count = min(count, values.Len()); {
	case c.Err() != nil || count == 0:
		return Leaders{}
	case c.OnGPU():
		return topOnGPU(c, values, count)
	case values.Type() == mem.Float32:
		return topOnCPU(c, mem.Slice[float32](values), count)
	default:
		return topOnCPU(c, mem.Slice[float64](values), count)
	}
}

// topOnCPU collects the values that pass a bar, and raises that whenever it has too many.
func topOnCPU[Real float32 | float64](c *engine.Call, values []Real, count int) (leaders Leaders) {
	best, bar := engine.Make[int32](c, min(2*count+1024, len(values)))[:0], Real(-1)
	cut := func() {
		slices.SortFunc(best, func(a, b int32) int { return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b)) })
		if len(best) >= count {
			best, bar = best[:count], values[best[count-1]]
		}
	}
	for position := 0; position < len(values) && !c.Interrupted(position); position++ {
		if value := values[position]; value > bar && value >= 0 && !math.IsInf(float64(value), 1) {
			if best = append(best, int32(position)); len(best) == cap(best) {
				cut()
			}
		}
	}
	cut()
	leaders = Leaders{best, engine.Make[float64](c, len(best))}
	for i, position := range best {
		leaders.Values[i] = float64(values[position])
	}
	return leaders
}

// topOnGPU runs cuda/graph/top.cu.
func topOnGPU(c *engine.Call, values mem.Array, count int) Leaders {
	positions := c.NewGPU(mem.Int32, count)
	engine.Launch(c, cuda.FindTop, values.Len(), cuda.TopArgs{
		Grid: c.Link(), Values: engine.Reals(values), Sortable: engine.Sortable(c, values.Len(), true),
		Count: int32(count), Positions: engine.Ptr[int32](positions),
	})
	found, _ := engine.Await[cuda.TopSize](c)
	positions = c.Shrink(positions, int(found.Value))
	return Leaders{slices.Clone(mem.Slice[int32](c.ToHost(positions))), slices.Clone(c.Float64s(c.Gather(values, positions)))}
}
