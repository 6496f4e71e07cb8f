package graph

import (
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const pieceSize = int(unsafe.Sizeof(cuda.Piece{}))

func (r rows) onGPU(c *engine.Call) cuda.Rows {
	return cuda.Rows{
		Offsets: engine.Ptr[int64](c.ToGPU(r.offsets)), Targets: engine.Ptr[int32](c.ToGPU(r.targets)),
		Weights: engine.Ptr[byte](c.ToGPU(r.weights)), WeightType: cuda.Element(r.weights.Type()),
		Mask: engine.Ptr[uint64](c.ToGPU(r.mask)), ArcCount: int64(r.arcs()), VertexCount: int32(r.vertices()),
	}
}

// threads is how many GPU threads the rows could keep busy.
func (r rows) threads() int { return max(r.vertices(), r.arcs()) }

// pieces is how many a list of all rows can have.
func (r rows) pieces() int { return r.vertices() + r.arcs()/cuda.PieceArcs }

// scratch hands out GPU memory until the call ends, from the pool or, with a lease, from a paged
// graph's workspace.
type scratch struct {
	call  *engine.Call
	lease *lease
}

func (s scratch) array(t mem.Type, length int) mem.Array {
	if s.lease != nil {
		return s.lease.Array(t, length)
	}
	return s.call.NewGPU(t, length)
}

func (s scratch) counts(count int) cuda.Ptr[uint32] {
	counts := s.array(mem.Uint32, count)
	s.call.Fill(counts, 0)
	return engine.Ptr[uint32](counts)
}

func (s scratch) pieces(count int) cuda.Ptr[cuda.Piece] {
	return engine.Ptr[cuda.Piece](s.array(mem.Uint8, count*pieceSize))
}

func (s scratch) list(pieces int) cuda.PieceList {
	return cuda.PieceList{Pieces: s.pieces(pieces), Size: s.counts(1)}
}

// frontier has room for the pieces of all rows.
func (s scratch) frontier(r rows) cuda.FrontierMemory {
	return cuda.FrontierMemory{Pieces: s.pieces(2 * r.pieces()), Capacity: int64(r.pieces()), Sizes: s.counts(3)}
}

// hubList has room for the pieces of all rows that are longer than one.
func (r rows) hubList(c *engine.Call) cuda.PieceList {
	return scratch{call: c}.list(2 * r.arcs() / cuda.PieceArcs)
}
