package hitgraph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const lanes = 32 // of a warp

func (p cloud) onGPU(c *engine.Call) cuda.Points {
	return cuda.Points{Values: engine.Reals(c.ToGPU(p.values)), Count: int32(p.count), Dimensions: int32(p.dimensions)}
}

// emptyTree takes the memory for the tree of cuda/hitgraph/point_tree.cuh.
func (p cloud) emptyTree(c *engine.Call) cuda.PointTree {
	tiles, groups := (p.count-1)/lanes+1, 0
	tree := cuda.PointTree{
		Points: p.onGPU(c), Order: engine.Scratch[int32](c, p.count), Tiles: engine.Scratch[float32](c, tiles*lanes*p.dimensions),
	}
	for boxes := tiles; boxes > 1 || tree.Height == 0; tree.Height++ {
		boxes = (boxes-1)/lanes + 1
		tree.FirstGroups[tree.Height], groups = int32(groups), groups+boxes
	}
	tree.Boxes = engine.Scratch[float32](c, groups*lanes*(2*p.dimensions+1))
	return tree
}

// pairsOnGPU runs cuda/hitgraph/radius.cu. It guesses the number of pairs, and searches again if
// there are more.
func (q query) pairsOnGPU(c *engine.Call) csr.EdgeList {
	const usualNeighbours, largestGuess, bufferedKeys = 64, 1 << 26, 1 << 24
	args := cuda.NeighbourArgs{
		Grid: c.Link(), Tree: q.targets.emptyTree(c), SquaredRadius: q.squaredRadius, Most: int32(q.most),
		BufferSize: 8 * lanes, GiveUpAt: engine.MaxLength + 1,
	}
	if !q.isOwn {
		args.Queries = q.queries.onGPU(c)
	}
	engine.Launch(c, cuda.PlantTree, q.targets.count*lanes, cuda.PlantArgs{
		Grid: c.Link(), Tree: args.Tree, Queries: args.Queries, SpareOrder: engine.Scratch[int32](c, q.targets.count),
	})
	find, neighbours := cuda.FindWithin, min(usualNeighbours, q.targets.count)
	nearest, wordsOfKey := cuda.FindNearest, 1
	if q.isWide() {
		find, nearest, wordsOfKey = cuda.FindWithinWide, cuda.FindNearestWide, 2
	}
	if q.most > 0 {
		find, neighbours, args.BufferSize = nearest, q.most, int64(2*q.most+lanes)
	}
	warps := min(q.queries.count, 1<<13, bufferedKeys/int(args.BufferSize)+1)
	args.Warps, args.Buffers = int32(warps), engine.Scratch[uint64](c, warps*int(args.BufferSize)*wordsOfKey)
	if !c.Wait() {
		q.checkFinite(c)
	}
	for capacity := min(q.queries.count*neighbours, largestGuess); c.Err() == nil; {
		pairs := csr.EdgeList{Source: c.NewGPU(mem.Int32, capacity), Target: c.NewGPU(mem.Int32, capacity)}
		args.Sources, args.Targets, args.Capacity = engine.Ptr[int32](pairs.Source), engine.Ptr[int32](pairs.Target), int64(capacity)
		args.Found = engine.Ptr[uint64](c.Filled(mem.Uint64, 1, 0))
		engine.Launch(c, find, warps*lanes, args)
		count, _ := engine.Await[cuda.PairCount](c)
		found := int(count.Pairs)
		if found <= capacity {
			return csr.EdgeList{Source: pairs.Source.Sub(0, found), Target: pairs.Target.Sub(0, found)}
		}
		if found > engine.MaxLength { // The kernel has stopped counting.
			likely, _ := q.estimate(c, q.searchers(c))
			found = max(found, likely)
		}
		admit(c, found, bytesOfPair, askForFewer)
		capacity = found
	}
	return csr.EdgeList{}
}

func writeIndexOnGPU(c *engine.Call, rows csr.Rows, index mem.Array) {
	engine.Launch(c, cuda.WriteIndex, rows.Arcs(), cuda.WriteIndexArgs{Rows: rows.OnGPU(c), EdgeIndex: engine.Ptr[int64](index)})
}
