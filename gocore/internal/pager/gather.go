package pager

import (
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const pieceSize = int(unsafe.Sizeof(cuda.Piece{}))

// batch is some pieces and their kept arcs, packed into a fragment of their own.
type batch struct {
	pieces           []cuda.Piece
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
	listed := make([]cuda.Piece, paging.Turn.Size)
	c.Download(mem.AsBytes(listed), uintptr(paging.Turn.Pieces))

	arcSlot, pieceSlot := l.region.StaticSlots, l.slot(targets, l.region.StaticSlots+1)
	entry := []cuda.Fragment{l.inSlot(0, arcSlot)}
	entry[0].Mask = 0
	table := l.table.Sub(l.table.Len()-int(unsafe.Sizeof(entry[0])), l.table.Len())
	c.Upload(table, mem.AsBytes(entry))
	paging.Fragments, paging.FirstArc, paging.LimitArc = engine.Ptr[cuda.Fragment](table), 0, 1<<shift

	var b batch
	flush := func() {
		c.Upload(l.slot(targets, arcSlot), b.targets)
		c.Upload(l.slot(weights, arcSlot), b.weights)
		c.Upload(pieceSlot, mem.AsBytes(b.pieces))
		l.Bytes += len(b.targets) + len(b.weights)
		paging.Turn = cuda.Listed{Pieces: engine.Ptr[cuda.Piece](pieceSlot), Size: uint32(len(b.pieces))}
		launch(paging)
		b = batch{b.pieces[:0], b.targets[:0], b.weights[:0]}
	}
	for i := 0; i < len(listed) && !c.Interrupted(i); i++ {
		for first, end := int(listed[i].First), int(listed[i].First)+int(listed[i].Count); first < end; {
			limit := min((first>>shift+1)<<shift, end)
			if isPicked[first>>shift] {
				if len(b.targets)/4+limit-first > 1<<shift || (len(b.pieces)+1)*pieceSize > pieceSlot.Len() {
					flush()
				}
				b.add(l.rows, listed[i].Vertex, first, limit)
			}
			first = limit
		}
	}
	flush()
}

func (b *batch) add(rows Rows, vertex int32, first, limit int) {
	begin := len(b.targets) / 4
	if rows.Mask == nil {
		b.addArcs(rows, first, limit)
	} else {
		for arc, words := first, mem.Slice[uint64](rows.Mask.host); arc < limit; arc++ {
			if words[arc/64]>>(arc%64)&1 != 0 {
				b.addArcs(rows, arc, arc+1)
			}
		}
	}
	b.pieces = append(b.pieces, cuda.Piece{First: int64(begin), Vertex: vertex, Count: int32(len(b.targets)/4 - begin)})
}

func (b *batch) addArcs(rows Rows, first, limit int) {
	b.targets = append(b.targets, rows.Targets.host.Sub(first, limit).Bytes()...)
	if rows.Weights != nil {
		b.weights = append(b.weights, rows.Weights.host.Sub(first, limit).Bytes()...)
	}
}
