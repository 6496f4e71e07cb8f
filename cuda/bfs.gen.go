// Code generated from graph/bfs.cu by `make kernels`. DO NOT EDIT.

package cuda

type BfsArgs struct {
	Frontier     FrontierMemory
	Visited      Ptr[uint32]
	Hops         Ptr[int32]
	Predecessors Ptr[uint32]
	Ends         SearchEnds
	MaxDepth     int32
}

var Bfs = GraphKernel[BfsArgs]{Module: "bfs", Name: "bfs"}
