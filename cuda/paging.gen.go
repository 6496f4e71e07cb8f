// Code generated from ops/paging.cuh by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

const MaxFragments = 256

const ProgressBytes = 128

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
	Iterations uint64
}

type Stage int32

const (
	StageBegin  Stage = 0
	StageTurn   Stage = 1
	StageResume Stage = 2
)

type Paging struct {
	Stage         Stage
	Fragments     Ptr[Fragment]
	FragmentShift int32
	PauseFrom     uint32
	AllReadable   bool
	Demand        Ptr[Demand]
	Traffic       Ptr[Traffic]
	Progress      Ptr[byte]
	Turn          Listed
	FirstArc      int64
	LimitArc      int64
}
