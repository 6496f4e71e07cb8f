package community

import (
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// mergeOnCPU tallies the arcs of each node's members. Its rows are unsorted, which no move depends on.
func (o *Objective) mergeOnCPU(l level, nodes mem.Array, count int) csr.Rows {
	rows, nodeOf, offsets := l.rows.OnHost(o.Call), mem.Slice[int32](nodes), o.New(mem.Int64, count+1)
	// The members of a node form a chain, whose links are one more than a vertex.
	heads, links := engine.Temporary[int32](o.Call, count), engine.Temporary[int32](o.Call, len(nodeOf))
	room, sums := engine.Temporary[int64](o.Call, count+1), o.votes
	if o.Err() != nil {
		return csr.Rows{}
	}
	for vertex, node := range nodeOf {
		links[vertex], heads[node] = heads[node], int32(vertex)+1
		room[node] += int64(len(rows.Row(int32(vertex))))
	}
	prim.Accumulate(room)

	firsts, tallies := mem.Slice[int64](offsets), make([]prim.Tally, o.Threads())
	o.For(count, 64, func(worker, first, limit int) {
		for node := first; node < limit; node++ {
			votes := sums[room[node]:room[node]:room[node+1]]
			for member := heads[node]; member != 0; member = links[member-1] {
				votes = appendVotes(votes, rows, member-1, nodeOf, l.scale)
			}
			for i, vote := range votes {
				votes[i].Weight *= uint64(engine.One(int(vote.Label) != node))
			}
			firsts[node] = int64(len(tallies[worker].Sum(votes)))
		}
	})
	if firsts[count] = 0; o.Err() != nil {
		return csr.Rows{}
	}

	arcs := int(prim.Accumulate(firsts))
	merged := csr.Rows{Offsets: offsets, Targets: o.New(mem.Int32, arcs), Weights: o.New(mem.Float64, arcs)}
	targets, weights := mem.Slice[int32](merged.Targets), mem.Slice[float64](merged.Weights)
	o.For(count, csr.VertexGrain, func(_, first, limit int) {
		for node := first; node < limit; node++ {
			for arc, from := firsts[node], room[node]; arc < firsts[node+1]; arc, from = arc+1, from+1 {
				targets[arc], weights[arc] = sums[from].Label, float64(int64(sums[from].Weight))
			}
		}
	})
	return merged
}

// appendVotes adds the label and the weight at each of a vertex's arcs, for which there must be room.
// A loop weighs nothing.
func appendVotes(votes []prim.Vote, rows *csr.Host, vertex int32, labels []int32, scale float64) []prim.Vote {
	row := rows.Row(vertex)
	added := votes[len(votes):][:len(row)]
	for i, target := range row {
		added[i] = prim.Vote{Label: labels[target], Weight: uint64(engine.One(target != vertex))}
	}
	if rows.Mask == nil && rows.Weights.Doubles != nil { // as on every level but the first
		for i, weight := range rows.Weights.Doubles[rows.Offsets[vertex]:][:len(added)] {
			added[i].Weight *= whole(weight, scale)
		}
	} else if !rows.Plain() {
		for i := range added {
			added[i].Weight *= wholeWeight(rows, rows.Offsets[vertex]+int64(i), scale)
		}
	}
	return votes[:len(votes)+len(row)]
}
