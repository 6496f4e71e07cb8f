package graph

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// orUnweighted ends an error about the weights, in a call that can do without them.
const orUnweighted = "; to ignore the weights, pass {Weighted: false}"

// checkWeights refuses weights that are negative or NaN. The advice ends the error's message.
func (g *Graph) checkWeights(t *csr.Traversal, advice string) error {
	if !g.rows.Facts().BadWeight {
		return nil
	}
	return g.refuseWeight(t, func(weight float64) bool { return !(weight >= 0) }, "no weight may be negative or NaN"+advice)
}

// checkSummable also refuses infinite weights.
func (g *Graph) checkSummable(t *csr.Traversal) error {
	if facts := g.rows.Facts(); facts.BadWeight || !facts.InfiniteWeight {
		return g.checkWeights(t, orUnweighted)
	}
	return g.refuseWeight(t, func(weight float64) bool { return math.IsInf(weight, 0) }, "an infinite weight cannot be summed"+orUnweighted)
}

// checkProportions refuses weights that cannot be compared with their sum.
func (g *Graph) checkProportions(t *csr.Traversal) error {
	if err := g.checkSummable(t); err != nil {
		return err
	}
	if facts := g.rows.Facts(); facts.HeaviestPower-facts.LightestPower > 1800 {
		return fault.Value("the graph's weights differ by a factor of over 10^540, which float64 cannot sum" + orUnweighted)
	}
	return nil
}

// refuseWeight returns the error for a weight that breaks a rule. It names the first such edge by
// its place in Edges, unless listing the edges would take much time or memory.
func (g *Graph) refuseWeight(t *csr.Traversal, breaksRule func(float64) bool, rule string) error {
	const mostEdgesSearched = 1 << 25
	if !t.IsPaged() && g.rows.Facts().Edges <= mostEdgesSearched {
		weights := t.Float64s(g.rows.Edges(t.Call).Weights)
		if edge := slices.IndexFunc(weights, breaksRule); edge >= 0 {
			return fault.Value("edge %d has the weight %v, but "+rule, edge, weights[edge])
		}
	}
	return fault.Value("the graph has a weight that cannot be used: " + rule)
}
