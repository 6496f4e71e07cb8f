// Code generated from graph/strong.cu by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

type Keys struct {
	Upstream   uint32
	Downstream uint32
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(Keys{}) % 8]byte{}

type StrongArgs struct {
	Highest Ptr[Keys]
	Groups  Ptr[Keys]
	Labels  Ptr[uint32]
}

type StrongCount struct {
	Count int32
}

var StrongComponents = GraphKernel[StrongArgs]{Module: "strong", Name: "strong_components"}
