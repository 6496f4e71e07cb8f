// Code generated from graph/degrees.cu by `make kernels`. DO NOT EDIT.

package cuda

type DegreesArgs struct {
	Offsets     Ptr[int64]
	Stored      Ptr[int32]
	FirstStored int32
	StoredCount int32
	Mask        Ptr[uint64]
	Ranks       Ptr[int64]
	Loops       Ptr[int32]
	Vertices    Integers
	FirstVertex int64
	Count       int64
	VertexCount int32
	Degrees     Ptr[int64]
	Total       Ptr[uint64]
	Mailbox     Ptr[Mailbox]
}

var Degrees = Kernel[DegreesArgs]{Module: "degrees", Name: "degrees", Cooperative: false}
