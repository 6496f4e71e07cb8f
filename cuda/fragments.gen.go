// Code generated from ops/fragments.cuh by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

const MaxFragments = 256

type Fragment struct {
	Targets  Ptr[int32]
	Weights  Ptr[byte]
	Mask     Ptr[uint64]
	Readable bool
	OnHost   bool
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(Fragment{}) % 16]byte{}

type Demand struct {
	Pieces uint32
	Arcs   uint32
}

type Traffic struct {
	DirectArcs uint64
	Steps      uint64
}

type FragmentTable struct {
	Fragments Ptr[Fragment]
	Shift     int32
	FirstArc  int64
	LimitArc  int64
	Demand    Ptr[Demand]
	Traffic   Ptr[Traffic]
}
