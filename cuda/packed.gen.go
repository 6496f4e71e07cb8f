// Code generated from ops/packed.cu by `make kernels`. DO NOT EDIT.

package cuda

const PackedRun = 512

type UnpackArgs struct {
	Packed  Ptr[uint32]
	Runs    int32
	Mask    uint32
	Targets Ptr[int32]
}

var Unpack = Kernel[UnpackArgs]{Module: "packed", Name: "unpack", Cooperative: false}
