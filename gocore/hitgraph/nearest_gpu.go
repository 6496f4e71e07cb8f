package hitgraph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
)

// nearestSearch is a launch of cuda/hitgraph/nearest.cu. Its arguments do not yet say where the
// neighbours go.
type nearestSearch struct {
	kernel  cuda.Kernel[cuda.NearestArgs]
	threads int
	args    cuda.NearestArgs
}

// newNearestSearch picks the kernel. Up to 32 neighbours fit the registers of a warp. For more, each
// warp needs a buffer.
func newNearestSearch(c *engine.Call, query spatial.GPUQuery, most int) nearestSearch {
	const lanes, warpsInBlock, bufferedKeys, mostBlocks = 32, cuda.SearchingThreads / 32, 1 << 24, 1 << 10
	inLanes, inBuffers, wordsOfKey := cuda.NearestInLanes, cuda.NearestInBuffers, 1
	if query.Queries.Values.Wide {
		inLanes, inBuffers, wordsOfKey = cuda.NearestInLanesWide, cuda.NearestInBuffersWide, 2
	}
	args := cuda.NearestArgs{Grid: c.Link(), Query: query.TreeQuery, Most: int32(most)}
	if most <= lanes {
		return nearestSearch{inLanes, query.Threads, args}
	}
	size := 2*most + lanes
	blocks := min(query.Threads/cuda.SearchingThreads+1, bufferedKeys/size/warpsInBlock+1, mostBlocks)
	args.BufferSize, args.Buffers = int64(size), engine.Scratch[uint64](c, blocks*warpsInBlock*size*wordsOfKey)
	return nearestSearch{inBuffers, blocks * cuda.SearchingThreads, args}
}

func (s nearestSearch) launch(c *engine.Call) { engine.Launch(c, s.kernel, s.threads, s.args) }

func nearestOnGPU(c *engine.Call, q spatial.Query, most int) mem.Array {
	query, firstEdges := q.OnGPU(c), engine.Scratch[int64](c, q.Queries.Count)
	engine.Launch(c, cuda.CountNearest, q.Queries.Count, cuda.CountNearestArgs{
		Grid: c.Link(), Query: query.TreeQuery, Most: int32(most), FirstEdges: firstEdges,
	})
	count, _ := engine.Await[cuda.PairCount](c)
	index := roomForNearest(c, int(count.Pairs))
	if index.Len() > 0 {
		search := newNearestSearch(c, query, most)
		search.args.EdgeIndex, search.args.FirstEdges, search.args.EdgeCount = engine.Ptr[int64](index), firstEdges, int64(count.Pairs)
		search.launch(c)
	}
	return index
}
