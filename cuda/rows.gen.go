// Code generated from ops/rows.cuh by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

const PieceArcs = 512

const WordsPerRank = 4

type Rows struct {
	Offsets     Ptr[int64]
	Targets     Ptr[int32]
	Weights     Ptr[byte]
	Mask        Ptr[uint64]
	ArcCount    int64
	VertexCount int32
	WeightType  Element
}

type Piece struct {
	First  int64
	Vertex int32
	Count  int32
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(Piece{}) % 16]byte{}

type PieceList struct {
	Pieces Ptr[Piece]
	Size   Ptr[uint32]
}

type Listed struct {
	Pieces Ptr[Piece]
	Size   uint32
}

type Sweep struct {
	List     PieceList
	Partials Ptr[byte]
}
