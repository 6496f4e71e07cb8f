package community

import (
	"math"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// level is the graph, or a contraction of it.
type level struct {
	rows      csr.Rows
	edges     int
	scale     float64
	strengths mem.Array // the weight at each node, with that of the edges inside it
	penalty   float64   // the resolution over the total strength
}

// effort returns how often to start afresh, and how often to descend from each start. Chance
// matters most on a small graph, where trying again also costs least.
func effort(edges int) (starts, descents int) {
	switch {
	case edges < 1<<13:
		return 4, 3
	case edges < 1<<18:
		return 1, 4
	default:
		return 1, 2
	}
}

// Leiden returns connected communities, labelled by smallest index, and their modularity.
func (o *Objective) Leiden(seed uint64) (best mem.Array, highest float64) {
	o.rows, highest = o.RowsHere(o.rows), math.Inf(-1)
	if !o.OnGPU() {
		o.votes = engine.Temporary[prim.Vote](o.Call, o.rows.Arcs())
	}
	w := o.weigh(mem.Array{})
	graph := level{o.rows, o.facts.Edges, o.scale, w.leaving, o.resolution / float64(max(w.Total, 1))}
	starts, descents := effort(graph.edges)
	labels, mark := mem.Array{}, o.Mark()
	for i := 0; i < starts*descents && o.Err() == nil; i++ {
		if gocore.ReportProgress(o.Context(), i, starts*descents); i%descents == 0 {
			labels = mem.Array{}
		}
		seed = prim.Scramble(seed + 1)
		labels = o.descend(graph, labels, seed)
		if modularity := o.Of(labels); modularity > highest {
			best, highest = labels, modularity
		}
		o.FreeSince(mark, best, labels)
	}
	return best, highest
}

// descend improves some communities, or single vertices if there are none. At each level it moves
// nodes between communities, and then grows connected parts within each. The parts are the next
// level's nodes. When no part grows, the nodes are the answer, which is thus connected.
func (o *Objective) descend(l level, start mem.Array, seed uint64) mem.Array {
	var nodeOfVertex, communities mem.Array
	mark := o.Mark()
	if start.Present() {
		communities = o.Copy(start)
	}
	for {
		seed = prim.Scramble(seed + 1)
		communities = o.move(l, communities, seed)
		nodes, founders := o.numberParts(o.refine(l, communities, ^seed))
		if nodeOfVertex.Present() {
			nodeOfVertex = o.Gather(nodes, nodeOfVertex)
		} else {
			nodeOfVertex = nodes
		}
		if founders.Len() == nodes.Len() || o.Err() != nil {
			return o.nameBySmallest(nodeOfVertex, nodes.Len())
		}
		communities = o.nameBySmallest(o.Gather(communities, founders), nodes.Len())
		if l = o.contract(l, nodes, founders.Len()); o.Err() != nil {
			return mem.Array{}
		}
		o.FreeSince(mark, nodeOfVertex, communities, l.strengths, l.rows.Offsets, l.rows.Targets, l.rows.Weights)
	}
}
