package graph

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

func propagateOnCPU(t *csr.Traversal, neighbours csr.Rows, found mem.Array, rounds int) {
	rows, labels := t.Host(neighbours), mem.Slice[int32](found)
	before, tallies := engine.Temporary[int32](t.Call, len(labels)), make([]prim.Tally, t.Threads())
	for vertex := range labels {
		labels[vertex] = int32(vertex)
	}
	for round := 0; round < rounds && t.Err() == nil; round++ {
		copy(before, labels)
		t.For(len(labels), csr.VertexGrain, func(worker, first, limit int) {
			for vertex := int32(first); vertex < int32(limit); vertex++ {
				labels[vertex] = mostFrequentLabel(rows, vertex, before, &tallies[worker])
			}
		})
		if gocore.ReportProgress(t.Context(), round+1, rounds); slices.Equal(before, labels) {
			return
		}
	}
}

func mostFrequentLabel(rows *csr.Host, vertex int32, labels []int32, tally *prim.Tally) int32 {
	row := rows.Row(vertex)
	votes, own, agreeing := tally.Ballots(len(row)), labels[vertex], 0
	for i, neighbour := range row {
		votes[i] = prim.Vote{Label: labels[neighbour], Weight: 1}
		agreeing += engine.One(votes[i].Label == own)
	}
	// After a few rounds most vertices have a majority, even if every other vote weighs 2.
	if agreeing > (len(row)-agreeing)*(2-engine.One(rows.Plain())) {
		return own
	}
	if !rows.Plain() {
		for i := range votes {
			votes[i].Weight = uint64(rows.Weights.At(rows.Offsets[vertex] + int64(i)))
		}
	}
	best := uint64(^uint32(own))
	for _, sum := range tally.Sum(votes) {
		best = max(best, sum.Weight<<32|uint64(^uint32(sum.Label)))
	}
	return int32(^best)
}
