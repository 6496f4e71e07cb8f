package hitgraph

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
)

// foundPairs holds the pairs that one thread has found.
type foundPairs struct {
	source, target []int32
	_              [64]byte // keeps threads out of each other's cache lines
}

func (q pairQuery) pairsOnCPU(c *engine.Call) csr.EdgeList {
	const stage = 1 << 12 // queries between looks at the memory
	searchers, lists, pairs := q.OnHost(c).Searchers(c), make([]foundPairs, c.Threads()), 0
	if q.Queries.Count*q.Targets.Count > 1<<24 {
		if likely, atLeast := q.estimate(c, searchers); atLeast > engine.MaxLength || !c.HasRoom(atLeast*bytesOfPair) {
			csr.AdmitEdges(c, likely, bytesOfPair, askForFewer)
		}
	}
	for done := 0; done < q.Queries.Count && c.Err() == nil; done += stage {
		c.For(min(stage, q.Queries.Count-done), 16, func(worker, first, limit int) {
			list := &lists[worker]
			q.search(&searchers[worker], done+first, done+limit, func(source, target int32) {
				if q.IsOwn {
					source, target = min(source, target), max(source, target)
				}
				list.source, list.target = append(list.source, source), append(list.target, target)
			})
		})
		pairs = 0
		for i := range lists {
			pairs += len(lists[i].source)
		}
		csr.AdmitEdges(c, pairs, bytesOfPair, askForFewer)
	}
	if c.Err() != nil {
		return csr.EdgeList{}
	}
	source, target := engine.Temporary[int32](c, pairs)[:0], engine.Temporary[int32](c, pairs)[:0]
	for i := range lists {
		source, target = append(source, lists[i].source...), append(target, lists[i].target...)
	}
	return csr.EdgeList{Source: mem.Of(source), Target: mem.Of(target)}
}

// search calls found for each pair of the queries whose turns run from first up to limit.
func (q pairQuery) search(s *spatial.Searcher, first, limit int, found func(query, target int32)) {
	var query int32
	walk := spatial.Walk{Visit: func(target int32) bool {
		found(query, target)
		return true
	}}
	for turn := first; turn < limit; turn++ {
		if query = s.QueryAt(turn); q.most > 0 {
			for _, target := range s.Nearest(query, q.most) {
				found(query, target)
			}
			continue
		}
		if q.IsOwn {
			walk.FirstPlace = turn + 1 // A pair need only be found from one of its ends.
		}
		s.Each(query, walk)
	}
}

// estimate judges the number of pairs from a sample of the queries. The second figure leaves out
// the busiest of them, which may be flukes.
func (q pairQuery) estimate(c *engine.Call, searchers []spatial.Searcher) (likely, atLeast int) {
	const drawn, flukes = 256, 16
	var counts [drawn]int
	c.For(drawn, 1, func(worker, i, _ int) {
		turn, count := (2*i+1)*q.Queries.Count/(2*drawn), 0
		q.search(&searchers[worker], turn, turn+1, func(_, _ int32) { count++ })
		counts[i] = count
	})
	slices.Sort(counts[:])
	for i, count := range counts {
		if likely += count * q.Queries.Count / drawn; i < drawn-flukes {
			atLeast = likely
		}
	}
	return likely, atLeast
}
