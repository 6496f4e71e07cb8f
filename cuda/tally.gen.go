// Code generated from ops/tally.cuh by `make kernels`. DO NOT EDIT.

package cuda

type TallyMemory struct {
	Slots      Ptr[byte]
	Starts     Ptr[uint64]
	Pieces     Ptr[Piece]
	Sizes      Ptr[uint32]
	BatchSlots int64
}
