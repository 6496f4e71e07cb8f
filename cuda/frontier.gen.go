// Code generated from ops/frontier.cuh by `make kernels`. DO NOT EDIT.

package cuda

type FrontierMemory struct {
	Pieces   Ptr[Piece]
	Sizes    Ptr[uint32]
	Capacity int64
}
