package trackbuild

import (
	"math/bits"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// branchedHits has a bit for each hit that is known to be in a component with a branch. If it is nil,
// its methods do nothing.
//
// An edge with a low score only matters for whether its component has a branch. Once that is known,
// the edge need not be oriented or linked. That saves most of the cache misses of a large event,
// because the bits fit the cache where the order and the links do not.
type branchedHits []uint64

func (b branchedHits) get(hit int32) uint64 { return b[uint32(hit)/64] >> (uint32(hit) % 64) & 1 }

// mark sets the bits of both hits of an edge, if isBranched is 1.
func (b branchedHits) mark(e edge, isBranched uint64) {
	b[uint32(e.inner)/64] |= isBranched << (uint32(e.inner) % 64)
	b[uint32(e.outer)/64] |= isBranched << (uint32(e.outer) % 64)
}

// sift passes the bits on along some edges. It drops the edges that score below weakest and are in a
// component with a branch, in place.
func (b branchedHits) sift(batch []edge, weakest float32) []edge {
	if b == nil {
		return batch
	}
	kept := 0
	for _, e := range batch {
		isBranched := b.get(e.inner) | b.get(e.outer)
		b.mark(e, isBranched)
		batch[kept] = e
		kept += int(isBranched^1) | engine.One(e.score >= weakest)
	}
	return batch[:kept]
}

// note looks for branches at some edges that have just been linked.
func (b branchedHits) note(batch []edge, links []hitLinks) {
	if b == nil {
		return
	}
	for _, e := range batch {
		b.mark(e, uint64(engine.One(links[e.inner].successor == several)|engine.One(links[e.outer].predecessor == several)))
	}
}

// markIn makes each of the hits a branch in the links, which lack the edges that were dropped.
func (b branchedHits) markIn(links []hitLinks) {
	for word, set := range b {
		for ; set != 0; set &= set - 1 {
			links[64*word+bits.TrailingZeros64(set)].successor = several
		}
	}
}
