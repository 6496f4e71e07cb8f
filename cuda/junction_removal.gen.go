// Code generated from tracking/junction_removal.cu by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

type BestEdges struct {
	Leaving  uint64
	Entering uint64
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(BestEdges{}) % 16]byte{}

type JunctionRemovalArgs struct {
	Grid    GridLink
	Graph   HitGraph
	Tracks  ChainedTracks
	MinHits int32
	Best    Ptr[BestEdges]
}

var JunctionRemoval = Kernel[JunctionRemovalArgs]{Module: "junction_removal", Name: "junction_removal", Cooperative: true}
