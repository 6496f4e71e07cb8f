package graph

// These read the labels of components or communities where they live. Every label must be an index.

import (
	"context"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// ComponentSizes returns the int64 size of each component on the host, in the order of the labels.
// Every label must be an index.
func ComponentSizes(ctx context.Context, dev *device.Device, labels array.Array) (array.Array, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (array.Array, error) {
		_, sizes := countLabels(c, locateLabels(c, labels))
		return array.Array(c.Keep(c.ToHost(sizes))), nil
	})
}

// LargestGroups returns the count most frequent labels as indices, with how often each occurs.
func LargestGroups(ctx context.Context, dev *device.Device, labels array.Array, count int) (Leaders, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Leaders, error) {
		members, sizes := countLabels(c, locateLabels(c, labels))
		return top(c, members, min(count, sizes.Len())), nil
	})
}

// Members returns the int32 indices that have a label, where the labels live.
func Members(ctx context.Context, dev *device.Device, labels array.Array, label int) (array.Array, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (array.Array, error) {
		given := locateLabels(c, labels)
		positions, count := c.New(mem.Int32, given.Len()), 0
		if c.OnGPU() {
			engine.Launch(c, cuda.ListMembers, given.Len(), cuda.MembersArgs{
				Grid: c.Link(), Labels: engine.Ptr[int32](given), Count: int32(given.Len()), Label: int64(label), Positions: engine.Ptr[int32](positions),
			})
			length, _ := engine.Await[cuda.Length](c)
			count = int(length.Value)
		} else if found := mem.Slice[int32](positions); c.Err() == nil {
			for vertex, own := range mem.Slice[int32](given) {
				found[count] = int32(vertex)
				count += engine.One(int(own) == label)
			}
		}
		return result(c, c.Shrink(positions, count)), nil
	})
}

func locateLabels(c *engine.Call, labels array.Array) mem.Array {
	c.Locate(mem.Array(labels))
	c.CheckLength("labels", mem.Array(labels))
	return c.Here(c.Input("labels", mem.Array(labels), mem.Int32))
}

// countLabels returns an int32 count for every index, and those that are not 0 as int64.
func countLabels(c *engine.Call, labels mem.Array) (members, sizes mem.Array) {
	n := labels.Len()
	if c.OnGPU() {
		members, sizes = c.Filled(mem.Int32, n, 0), c.NewGPU(mem.Int64, n)
		engine.Launch(c, cuda.CountLabels, n, cuda.SizesArgs{
			Grid: c.Link(), Labels: engine.Ptr[int32](labels), Count: int32(n), Members: engine.Ptr[uint32](members), Sizes: engine.Ptr[int64](sizes),
		})
		if count, outcome := engine.Await[cuda.Length](c); outcome == cuda.OutcomeDone {
			return members, sizes.Sub(0, int(count.Value))
		}
	}
	counts := engine.Temporary[int32](c, n)
	for i, label := range mem.Slice[int32](c.ToHost(labels)) {
		if uint(label) >= uint(n) {
			c.Fail(fault.Value("labels[%d] is %d, which is not a vertex index", i, label))
			break
		}
		counts[label]++
	}
	c.Afford(4 * n)
	used := slices.DeleteFunc(slices.Clone(counts), func(size int32) bool { return size == 0 })
	return mem.Of(counts), c.Input("", mem.Of(used), mem.Int64)
}
