package hitgraph

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// pairsOnGPU runs cuda/hitgraph/radius.cu, or nearest.cu if only the nearest are kept. It guesses
// the number of pairs, and searches again if there are more.
func (q pairQuery) pairsOnGPU(c *engine.Call) csr.EdgeList {
	const usualNeighbours, largestGuess = 64, 1 << 26
	query, neighbours := q.OnGPU(c), min(usualNeighbours, q.Targets.Count)
	search := func(pairs cuda.PairList) {
		engine.Launch(c, cuda.FindWithin, query.Threads, cuda.WithinArgs{Grid: c.Link(), Query: query.TreeQuery, Pairs: pairs})
	}
	if q.most > 0 {
		nearest := newNearestSearch(c, query, q.most)
		neighbours, search = q.most, func(pairs cuda.PairList) {
			nearest.args.Pairs = pairs
			nearest.launch(c)
		}
	}
	for capacity := min(q.Queries.Count*neighbours, largestGuess); c.Err() == nil; {
		pairs := csr.EdgeList{Source: c.NewGPU(mem.Int32, capacity), Target: c.NewGPU(mem.Int32, capacity)}
		search(cuda.PairList{
			Sources: engine.Ptr[int32](pairs.Source), Targets: engine.Ptr[int32](pairs.Target), Capacity: int64(capacity),
			Found: engine.Scratch[uint64](c, 1),
		})
		count, _ := engine.Await[cuda.PairCount](c)
		if c.Err() != nil {
			break
		}
		found := int(count.Pairs)
		if found <= capacity {
			return pairs.First(found)
		}
		if found > engine.MaxLength { // The kernel has stopped counting.
			likely, _ := q.estimate(c, q.OnHost(c).Searchers(c))
			found = max(found, likely)
		}
		csr.AdmitEdges(c, found, bytesOfPair, askForFewer)
		capacity = found
	}
	return csr.EdgeList{}
}
