// Code generated from tracking/dwalk.cu by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

type HitPaths struct {
	Best  uint64
	Claim uint64
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(HitPaths{}) % 16]byte{}

type KeptEdge struct {
	Inner    int32
	Outer    int32
	Position int32
	Weight   float32
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(KeptEdge{}) % 16]byte{}

type DWalkArgs struct {
	Grid        GridLink
	Graph       HitGraph
	Tracks      ChainedTracks
	ThMin       float32
	ThAdd       float32
	Floor       float32
	UnitWeights bool
	MinHits     int32
	Paths       Ptr[HitPaths]
	Entered     Ptr[int32]
	Kept        Ptr[KeptEdge]
}

var Dwalk = Kernel[DWalkArgs]{Module: "dwalk", Name: "dwalk", Cooperative: true}
