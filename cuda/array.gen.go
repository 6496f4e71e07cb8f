// Code generated from ops/array.cu by `make kernels`. DO NOT EDIT.

package cuda

type ConvertArgs struct {
	From     Ptr[uint8]
	To       Ptr[byte]
	Count    int64
	Stride   int64
	FromType Element
	ToType   Element
	Mailbox  Ptr[Mailbox]
}

type GatherArgs struct {
	From        Ptr[uint8]
	Positions   Ptr[int32]
	To          Ptr[byte]
	Count       int64
	Stride      int64
	ElementSize int32
}

var Convert = Kernel[ConvertArgs]{Module: "array", Name: "convert", Cooperative: false}
var Gather = Kernel[GatherArgs]{Module: "array", Name: "gather", Cooperative: false}
