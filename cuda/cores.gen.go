// Code generated from graph/cores.cu by `make kernels`. DO NOT EDIT.

package cuda

type PeelArgs struct {
	Removed FrontierMemory
	Degrees Ptr[int32]
	Cores   Ptr[int32]
}

var Peel = GraphKernel[PeelArgs]{Module: "cores", Name: "peel"}
