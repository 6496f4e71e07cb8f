// Code generated from tracking/candidates.cuh by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

type Rank struct {
	Quality uint64
	Id      int32
	Shared  int16
	Length  int16
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(Rank{}) % 16]byte{}

type Holders struct {
	Highest  uint64
	Lowest   uint64
	Best     uint64
	RunnerUp uint64
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(Holders{}) % 32]byte{}

type ResolveArgs struct {
	Grid            GridLink
	Offsets         Ptr[int32]
	Ids             Integers
	Pvalue          Reals
	Chi2            Ptr[float32]
	Ndf             Integers
	TrackIds        Integers
	TrackCount      int32
	EntryCount      int32
	MinMeasurements int32
	MaxShared       int32
	MaxIterations   int32
	Table           Ptr[int32]
	TableMask       uint64
	Measurement     Ptr[int32]
	Contested       Ptr[uint8]
	Holders         Ptr[Holders]
	Ranks           Ptr[Rank]
	Undecided       Ptr[int32]
	Mask            Ptr[uint8]
	Accepted        Ptr[int32]
	KeptOffsets     Ptr[int32]
	KeptEntries     Ptr[int32]
	KeptIds         Ptr[byte]
}

type ResolveReport struct {
	Tracks    uint32
	Entries   uint32
	Converged bool
}
