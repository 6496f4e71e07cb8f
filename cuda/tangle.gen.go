// Code generated from tracking/tangle.cuh by `make kernels`. DO NOT EDIT.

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

type PathRules struct {
	Floor   float32
	MinHits int32
}
