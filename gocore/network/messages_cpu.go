package network

import (
	"math"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// edgeGroups lists the edges in their own order within groups. Group 2 h has those that arrive at hit
// h, and group 2 h + 1 those that leave it. cuda/network/messages.cu has the same layout.
type edgeGroups struct {
	starts []int64
	edges  []int32
}

func groupEdges(c *engine.Call, ends edgeEnds, hits int) edgeGroups {
	sources, targets := ends[sourceRow], ends[targetRow]
	g := edgeGroups{engine.Temporary[int64](c, 2*hits+1), engine.Temporary[int32](c, 2*len(sources))}
	next := g.starts[1:]
	for i := 0; i < len(sources) && !c.Interrupted(i); i++ {
		next[2*int(targets[i])]++
		next[2*int(sources[i])+1]++
	}
	prim.Accumulate(next)
	for i := 0; i < len(sources) && !c.Interrupted(i); i++ {
		for _, group := range [...]int{2 * int(targets[i]), 2*int(sources[i]) + 1} {
			g.edges[next[group]] = int32(i)
			next[group]++
		}
	}
	return g
}

func (r *cpuRun) combineMessages(s *step) {
	stride, kinds, onlySums := s.input.stride(), r.program.aggregations, r.program.onlySums()
	input, output := tile{r.values(s.input), r.size.edges, stride}, r.values(s.output)
	r.call.For(2*r.size.hits, 1<<10, func(_, first, limit int) {
		sums, columns := make([]float32, stride), make([]columnSummary, s.input.width)
		for group := first; group < limit; group++ {
			edges := r.groups.edges[r.groups.starts[group]:r.groups.starts[group+1]]
			blocks := tile{output[group*len(kinds)*stride:][:len(kinds)*stride], len(kinds), stride}
			switch clear(blocks.values); {
			case len(edges) == 0:
			case onlySums && len(edges) <= cuda.MessageRunLength: // A longer sum needs float64.
				clear(sums)
				vector.addRows(sums, 0, input.values, stride, edges)
				writeSums(blocks, kinds, sums, len(edges))
			default:
				summarise(columns, input, edges)
				for k, kind := range kinds {
					for i := range columns {
						blocks.row(k)[i] = columns[i].result(kind, float64(len(edges)))
					}
				}
			}
		}
	})
}

func writeSums(blocks tile, kinds []cuda.Aggregation, sums []float32, count int) {
	for k, kind := range kinds {
		block := blocks.row(k)
		if copy(block, sums); kind == cuda.AggregationMean {
			for i := range block {
				block[i] /= float32(count)
			}
		}
	}
}

type columnSummary struct {
	sum, squares float64
	least, most  float32
}

func summarise(columns []columnSummary, input tile, edges []int32) {
	for i := range columns {
		columns[i] = columnSummary{least: math.MaxFloat32, most: -math.MaxFloat32}
	}
	for _, edge := range edges {
		for i, value := range input.row(int(edge))[:len(columns)] {
			s := &columns[i]
			s.sum, s.squares = s.sum+float64(value), s.squares+float64(value)*float64(value)
			s.least, s.most = min(s.least, value), max(s.most, value)
		}
	}
}

func (s *columnSummary) result(kind cuda.Aggregation, count float64) float32 {
	switch mean := s.sum / count; kind {
	case cuda.AggregationSum:
		return float32(s.sum)
	case cuda.AggregationMean:
		return float32(mean)
	case cuda.AggregationMin:
		return s.least
	case cuda.AggregationMax:
		return s.most
	default:
		// PyTorch Geometric gives 0 up to this variance.
		variance := s.squares/count - mean*mean
		if variance <= 1e-5 {
			return 0
		}
		return float32(math.Sqrt(variance))
	}
}
