// Code generated from graph/bfs.cu by `make kernels`. DO NOT EDIT.

package cuda

type BfsArgs struct {
	Grid     GridLink
	Out      Rows
	In       Rows
	Frontier FrontierMemory
	Visited  Ptr[uint32]
	Hops     Ptr[int32]
	Source   int32
	MaxDepth int32
}

type BfsTreeArgs struct {
	Grid         GridLink
	Out          Rows
	Hubs         PieceList
	Hops         Ptr[int32]
	Predecessors Ptr[uint32]
}

var Bfs = Kernel[BfsArgs]{Module: "bfs", Name: "bfs", Cooperative: true}
var BfsTree = Kernel[BfsTreeArgs]{Module: "bfs", Name: "bfs_tree", Cooperative: true}
