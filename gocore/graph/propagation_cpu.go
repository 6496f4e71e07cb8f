package graph

import (
	"sync/atomic"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// ballot is the state of label propagation on the CPU.
type ballot struct {
	rows         *csr.Host
	labels, next []int32
	tallies      []prim.Tally
	// unsettled holds the vertices whose neighbours have changed since they last voted.
	unsettled prim.Bitmap
	// allAtOnce says that the round has one turn, and smallestWins that a tie goes to the smallest label.
	allAtOnce, smallestWins bool
}

func (o PropagationOptions) onCPU(t *csr.Traversal, neighbours csr.Rows, found mem.Array) (converged bool) {
	n := found.Len()
	b := &ballot{
		rows: t.Host(neighbours), labels: mem.Slice[int32](found), next: engine.Temporary[int32](t.Call, n),
		tallies: make([]prim.Tally, t.Threads()), unsettled: engine.Temporary[uint64](t.Call, prim.BitmapWords(n)),
	}
	prim.Fill(t.Call, b.unsettled, ^uint64(0))
	for vertex := range b.labels {
		b.labels[vertex], b.next[vertex] = int32(vertex), int32(vertex)
	}
	for round := 0; round < o.MaxIterations && !converged && t.Err() == nil; round++ {
		turns := cuda.LeastTurns + round/cuda.RoundsForATurn
		b.smallestWins = o.Synchronous || round <= cuda.LastMergingRound
		if b.allAtOnce = o.Synchronous || round == 0; b.allAtOnce {
			turns = 1
		}
		converged = true
		for turn := range turns {
			if round == 0 && !o.Synchronous {
				b.open(t.Call)
			} else {
				b.vote(t.Call, uint64(round), uint64(turn), uint64(turns))
			}
			converged = !b.adopt(t.Call) && converged
		}
		// Where the number of rounds is open, the end is always shown one round ahead.
		total := o.MaxIterations
		if total == engine.MaxLength {
			total = round + 1 + engine.One(!converged)
		}
		gocore.ReportProgress(t.Context(), round+1, total)
	}
	return converged
}

// open finds, for each vertex, the one of the lowest degree among itself and its neighbours.
func (b *ballot) open(c *engine.Call) {
	rank := func(vertex int32) uint64 { return uint64(len(b.rows.Row(vertex)))<<32 | uint64(vertex) }
	c.For(len(b.labels), csr.VertexGrain, func(_, first, limit int) {
		for vertex := int32(first); vertex < int32(limit); vertex++ {
			lowest := rank(vertex)
			for _, neighbour := range b.rows.Row(vertex) {
				lowest = min(lowest, rank(neighbour))
			}
			b.next[vertex] = int32(lowest)
		}
	})
}

// vote finds the next labels of the vertices of one turn.
func (b *ballot) vote(c *engine.Call, round, turn, turns uint64) {
	c.For(len(b.labels), csr.VertexGrain, func(worker, first, limit int) {
		for vertex := int32(first); vertex < int32(limit); vertex++ {
			if b.allAtOnce || b.unsettled.Load(vertex) && prim.Scramble(round<<32|uint64(vertex))>>32*turns>>32 == turn && b.unsettled.Release(vertex) {
				b.next[vertex] = b.mostFrequentLabel(vertex, &b.tallies[worker])
			}
		}
	})
}

// adopt ends a turn, and reports whether any label changed.
func (b *ballot) adopt(c *engine.Call) bool {
	var hasChanged atomic.Bool
	c.For(len(b.labels), csr.VertexGrain, func(_, first, limit int) {
		changed := false
		for vertex := int32(first); vertex < int32(limit); vertex++ {
			if b.labels[vertex] == b.next[vertex] {
				continue
			}
			if b.labels[vertex], changed = b.next[vertex], true; !b.allAtOnce {
				for _, neighbour := range b.rows.Row(vertex) {
					b.unsettled.Claim(neighbour)
				}
			}
		}
		if changed {
			hasChanged.Store(true)
		}
	})
	return hasChanged.Load()
}

func (b *ballot) mostFrequentLabel(vertex int32, tally *prim.Tally) int32 {
	rows, row := b.rows, b.rows.Row(vertex)
	votes, own, agreeing := tally.Ballots(len(row)), b.labels[vertex], 0
	for i, neighbour := range row {
		votes[i] = prim.Vote{Label: b.labels[neighbour], Weight: 1}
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
	// A tie goes to the label with the lowest (label - origin) * scrambler.
	origin, scrambler, unscrambler := own, uint32(cuda.LabelScrambler), uint32(cuda.LabelUnscrambler)
	if b.smallestWins {
		origin, scrambler, unscrambler = 0, 1, 1
	}
	best := uint64(^uint32(own - origin))
	for _, sum := range tally.Sum(votes) {
		best = max(best, sum.Weight<<32|uint64(^(uint32(sum.Label-origin)*scrambler)))
	}
	return int32(^uint32(best)*unscrambler) + origin
}
