// Code generated from graph/moves.cu by `make kernels`. DO NOT EDIT.

package cuda

const MoveClasses = 32

type MoveArgs struct {
	Grid        GridLink
	Rows        Rows
	Tally       TallyMemory
	Sweep       Sweep
	Strengths   Ptr[uint64]
	Bounds      Ptr[int32]
	Labels      Ptr[int32]
	Totals      Ptr[uint64]
	Best        Ptr[uint64]
	IsPending   Ptr[bool]
	HasMoved    Ptr[bool]
	Scale       float64
	Penalty     float64
	Seed        uint64
	MostSweeps  int32
	FewMoves    int32
	StartsAlone bool
}

var MoveVertices = Kernel[MoveArgs]{Module: "moves", Name: "move_vertices", Cooperative: true}
