// Code generated from core/grid.cuh by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

const MaxGridBlocks = 1024

type Partial struct {
	Words [4]uint64
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(Partial{}) % 32]byte{}

type GridLink struct {
	Partials Ptr[Partial]
	Mailbox  Ptr[Mailbox]
}
