package graph

import (
	"math"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// totals are kept for each piece of the vertices, so their sum does not depend on the threads.
type totals []struct{ change, dangling float64 }

func (t totals) sum() (change, dangling float64) {
	for _, piece := range t {
		change, dangling = change+piece.change, dangling+piece.dangling
	}
	return change, dangling
}

func walkOnCPU[Real float32 | float64](c *engine.Call, p walk, ranks []Real) (iterations int, converged bool) {
	out, in, restart := p.out.onHost(c), p.in.onHost(c), mem.Slice[float64](p.restart)
	uniform, pieces := 1/float64(len(ranks)), make(totals, len(ranks)/vertexGrain+1)
	portions, shares, next := make([]Real, len(ranks)), make([]Real, len(ranks)), make([]Real, len(ranks))
	c.For(len(ranks), vertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			if weight := out.outflow(vertex); weight > 0 {
				portions[vertex] = Real(1 / weight)
			}
			if ranks[vertex], shares[vertex] = Real(uniform), Real(uniform)*portions[vertex]; portions[vertex] == 0 {
				pieces[first/vertexGrain].dangling += uniform
			}
		}
	})

	_, dangling := pieces.sum()
	for ; iterations < p.MaxIterations && !converged && c.Err() == nil; iterations++ {
		restarting := 1 - p.Alpha + p.Alpha*dangling
		c.For(len(ranks), vertexGrain, func(_, first, limit int) {
			var sums [vertexGrain]float64
			inflow(in, shares, first, sums[:limit-first])
			change, dangling := 0.0, 0.0
			for vertex := first; vertex < limit; vertex++ {
				weight := uniform
				if restart != nil {
					weight = restart[vertex]
				}
				rank := Real(p.Alpha*sums[vertex-first] + restarting*weight)
				if change += math.Abs(float64(rank - ranks[vertex])); portions[vertex] == 0 {
					dangling += float64(rank)
				}
				ranks[vertex], next[vertex] = rank, rank*portions[vertex]
			}
			pieces[first/vertexGrain].change, pieces[first/vertexGrain].dangling = change, dangling
		})
		var change float64
		change, dangling = pieces.sum()
		shares, next, converged = next, shares, change < p.Tolerance
	}
	return iterations, converged
}

func (r *hostRows) plain() bool { return r.mask == nil && r.weights.kind == mem.Absent }

func (r *hostRows) outflow(vertex int) (weight float64) {
	if r.plain() {
		return float64(r.offsets[vertex+1] - r.offsets[vertex])
	}
	for arc := r.offsets[vertex]; arc < r.offsets[vertex+1]; arc++ {
		if r.keeps(arc) {
			weight += r.weights.at(arc)
		}
	}
	return weight
}

// inflow sums the shares that reach each vertex from first on.
func inflow[Real float32 | float64](r *hostRows, shares []Real, first int, sums []float64) {
	offsets, plain := r.offsets[first:], r.plain()
	for i := range sums {
		sum := 0.0
		if plain {
			for _, source := range r.targets[offsets[i]:offsets[i+1]] {
				sum += float64(shares[source])
			}
		} else {
			for arc := offsets[i]; arc < offsets[i+1]; arc++ {
				if r.keeps(arc) {
					sum += float64(shares[r.targets[arc]]) * r.weights.at(arc)
				}
			}
		}
		sums[i] = sum
	}
}
