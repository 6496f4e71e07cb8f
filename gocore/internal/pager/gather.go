package pager

import (
	"slices"
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// batch is some pieces whose arcs are packed into a fragment of their own.
type batch struct {
	pieces           []cuda.Piece // as packed
	origins          []int        // each one's first arc in the graph
	arcs             int
	targets, weights []byte
}

// gather takes the place of direct reads where host memory is not page-locked. It packs the listed
// arcs of the picked fragments into one staging slot, and their pieces into another.
func (l *Lease) gather(paging cuda.Paging, picked []int, launch func(cuda.Paging)) {
	c, shift := l.call, l.region.Shift
	isPicked := make([]bool, l.region.Fragments())
	for _, fragment := range picked {
		isPicked[fragment] = true
	}
	listed := engine.Make[cuda.Piece](c, int(paging.Turn.Size))
	c.Download(mem.AsBytes(listed), uintptr(paging.Turn.Pieces))

	arcSlot, pieceSlot := l.region.StaticSlots, l.slot(targets, l.region.StaticSlots+1)
	entry := []cuda.Fragment{l.inSlot(0, arcSlot)}
	entry[0].Mask = 0
	table := l.table.Sub(l.table.Len()-int(unsafe.Sizeof(entry[0])), l.table.Len())
	c.Upload(table, mem.AsBytes(entry))
	paging.Table.Fragments, paging.Table.FirstArc, paging.Table.LimitArc = engine.Ptr[cuda.Fragment](table), 0, 1<<shift

	b, mostArcs := &l.batch, min(1<<shift, 1<<21)
	mostPieces := 4 * mostArcs / int(unsafe.Sizeof(cuda.Piece{}))
	flush := func() {
		b.pack(c, l.rows)
		l.uploader.Meet()
		l.upload(l.slot(targets, arcSlot), b.targets, false)
		l.upload(l.slot(weights, arcSlot), b.weights, false)
		l.uploader.Meet()
		c.Upload(pieceSlot, mem.AsBytes(b.pieces))
		paging.Turn = cuda.Listed{Pieces: engine.Ptr[cuda.Piece](pieceSlot), Size: uint32(len(b.pieces))}
		launch(paging)
		b.clear()
	}
	b.clear()
	for i := 0; i < len(listed) && !c.Interrupted(i); i++ {
		for first, end := int(listed[i].First), int(listed[i].First)+int(listed[i].Count); first < end; {
			limit := min((first>>shift+1)<<shift, end)
			if isPicked[first>>shift] {
				if b.arcs+limit-first > mostArcs || len(b.pieces) == mostPieces {
					flush()
				}
				b.add(listed[i].Vertex, first, limit)
			}
			first = limit
		}
	}
	flush()
}

func (b *batch) clear() { b.pieces, b.origins, b.arcs = b.pieces[:0], b.origins[:0], 0 }

func (b *batch) add(vertex int32, first, limit int) {
	b.pieces = append(b.pieces, cuda.Piece{First: int64(b.arcs), Vertex: vertex, Count: int32(limit - first)})
	b.origins, b.arcs = append(b.origins, first), b.arcs+limit-first
}

// pack copies the arcs. A piece keeps only those that the mask does.
func (b *batch) pack(c *engine.Call, rows Rows) {
	const grain = 512
	var allWeights []byte
	allTargets, weightSize := rows.Targets.host.Bytes(), 0
	if rows.Weights != nil {
		allWeights, weightSize = rows.Weights.host.Bytes(), rows.Weights.host.Type().Size()
	}
	b.targets = slices.Grow(b.targets[:0], 4*b.arcs)[:4*b.arcs]
	b.weights = slices.Grow(b.weights[:0], weightSize*b.arcs)[:weightSize*b.arcs]
	move := func(to, from, count int) {
		copy(b.targets[4*to:], allTargets[4*from:4*(from+count)])
		copy(b.weights[weightSize*to:], allWeights[weightSize*from:weightSize*(from+count)])
	}
	c.For(len(b.pieces), grain, func(_, first, limit int) {
		for i := first; i < limit; i++ {
			piece, origin := &b.pieces[i], b.origins[i]
			if rows.Mask == nil {
				move(int(piece.First), origin, int(piece.Count))
				continue
			}
			kept, words := 0, mem.Slice[uint64](rows.Mask.host)
			for arc := origin; arc < origin+int(piece.Count); arc++ {
				if words[arc/64]>>(arc%64)&1 != 0 {
					move(int(piece.First)+kept, arc, 1)
					kept++
				}
			}
			piece.Count = int32(kept)
		}
	})
}
