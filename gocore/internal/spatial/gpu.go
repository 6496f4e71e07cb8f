package spatial

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// lanes is the number of threads in a warp. One warp serves each query.
const lanes = 32

// GPUQuery is a Query whose tree has been built on a GPU.
type GPUQuery struct {
	cuda.TreeQuery
	// Threads is the number of threads that a search of all queries can keep busy.
	Threads int
	// Boxes is the length of an array that has an entry for each box of the tree.
	Boxes int
}

// OnGPU builds the tree with cuda/hitgraph/point_tree.cu. It fails the call if a coordinate or an
// event number is bad. The query must not be empty.
func (q Query) OnGPU(c *engine.Call) GPUQuery {
	count, quads := q.Targets.Count, (q.Targets.dimensions+3)/4
	tiles, groups := (count-1)/lanes+1, 0
	tree := cuda.PointTree{
		Points: q.Targets.onGPU(c), Quads: int32(quads),
		Order: engine.Scratch[int32](c, count), Tiles: engine.Scratch[cuda.CoordinateQuad](c, tiles*lanes*quads),
	}
	for boxes := tiles; boxes > 1 || tree.Height == 0; tree.Height++ {
		boxes = (boxes-1)/lanes + 1
		tree.FirstGroups[tree.Height], groups = int32(groups), groups+boxes
	}
	tree.Boxes, tree.Lowest = engine.Scratch[cuda.CoordinateQuad](c, groups*lanes*2*quads), engine.Scratch[uint32](c, groups*lanes)

	query := cuda.TreeQuery{
		Tree: tree, Queries: tree.Points, IsOwn: q.IsOwn, SquaredRadius: q.squaredRadius,
		NextTurn: engine.Scratch[uint64](c, 1),
	}
	if !q.IsOwn {
		query.Queries = q.Queries.onGPU(c)
	}
	bins := count + cuda.SpareTreeBins
	engine.Launch(c, cuda.PlantTree, max(count*lanes, q.Queries.Count), cuda.PlantArgs{
		Grid: c.Link(), Query: query,
		Binned: engine.Scratch[cuda.BinnedPoint](c, count), Bins: engine.Scratch[uint32](c, bins), BinCount: int64(bins),
	})
	if !c.Wait() {
		q.OnHost(c) // The host finds what is wrong, and words the error.
	}
	return GPUQuery{query, q.Queries.Count * lanes, groups * lanes}
}

func (p Cloud) onGPU(c *engine.Call) cuda.Points {
	points := cuda.Points{Values: engine.Reals(c.ToGPU(p.values)), Count: int32(p.Count), Dimensions: int32(p.dimensions)}
	if p.batch.Present() {
		points.Batch, points.Events = engine.Integers(c.ToGPU(p.batch)), engine.Scratch[cuda.EventPlaces](c, p.Count)
	}
	return points
}
