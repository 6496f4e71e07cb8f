package csr

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Tally returns the memory of cuda/ops/tally.cuh, for totals of a given type.
func (t *Traversal) Tally(r Rows, voters int, totals mem.Type) cuda.TallyMemory {
	// This many slots stay in the cache. A step on a paged graph costs more than cache misses do.
	batch := min(1<<21, 2*r.Arcs()+1)
	if t.lease != nil {
		batch = r.Vertices()/2 + 1
	}
	largest := min(r.Vertices(), r.Arcs())*3/2 + 1
	return cuda.TallyMemory{
		Slots:  engine.Ptr[byte](t.Scratch(totals, 2*(batch+largest))),
		Starts: engine.Ptr[uint64](t.Scratch(mem.Uint64, voters+1)),
		Pieces: t.Pieces(r), Sizes: t.Counts(2), BatchSlots: int64(batch),
	}
}
