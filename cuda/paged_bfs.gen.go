// Code generated from graph/paged_bfs.cu by `make kernels`. DO NOT EDIT.

package cuda

type PagedBfsArgs struct {
	Grid         GridLink
	Paging       Paging
	Out          Rows
	Frontier     FrontierMemory
	Hops         Ptr[int32]
	Predecessors Ptr[uint32]
	Distances    Reals
	Source       int32
	MaxDepth     int32
	PieceCost    int32
	Symmetric    bool
}

var PagedBfs = Kernel[PagedBfsArgs]{Module: "paged_bfs", Name: "paged_bfs", Cooperative: true}
