// Code generated from tracking/hit_graph.cuh by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

type OrientedEdge struct {
	Inner int32
	Outer int32
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(OrientedEdge{}) % 8]byte{}

type HitGraph struct {
	Source    Integers
	Target    Integers
	Scores    Ptr[float32]
	Radius    Ptr[float32]
	EdgeCount int32
	HitCount  int32
	ScoreCut  float32
}

type ChainLink struct {
	Next   int32
	Length int32
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(ChainLink{}) % 8]byte{}

type ChainedTracks struct {
	Chain   Ptr[ChainLink]
	Offsets Ptr[int32]
	Hits    Ptr[int32]
	Labels  Ptr[int32]
}

type TrackCounts struct {
	Tracks  uint32
	Entries uint32
}
