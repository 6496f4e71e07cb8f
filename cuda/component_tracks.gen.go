// Code generated from tracking/component_tracks.cu by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

type HitComponent struct {
	Innermost uint64
	Size      uint32
	Track     int32
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(HitComponent{}) % 16]byte{}

type ComponentTracksArgs struct {
	Grid       GridLink
	Graph      HitGraph
	MinHits    int32
	Parents    Ptr[int32]
	Places     Ptr[int32]
	Components Ptr[HitComponent]
	Keys       Ptr[uint64]
	SpareKeys  Ptr[uint64]
	Offsets    Ptr[int32]
	Hits       Ptr[int32]
	Labels     Ptr[int32]
}

var ComponentTracks = Kernel[ComponentTracksArgs]{Module: "component_tracks", Name: "component_tracks", Cooperative: true}
