// Code generated from graph/betweenness.cu by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

type CentralityScale struct {
	OfSource float64
	OfOther  float64
}

type Dependency struct {
	Coarse uint64
	Fine   uint64
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(Dependency{}) % 16]byte{}

type BetweennessArgs struct {
	Sources      Ptr[int32]
	SourceCount  int32
	First        int32
	Limit        int32
	Scale        CentralityScale
	Pieces       Ptr[Piece]
	LevelSizes   Ptr[uint32]
	Depths       Ptr[int32]
	Paths        Ptr[float64]
	Dependencies Ptr[Dependency]
	Centrality   Ptr[float64]
	IsSymmetric  bool
}

type BetweennessReport struct {
	Exact bool
}

var Betweenness = GraphKernel[BetweennessArgs]{Module: "betweenness", Name: "betweenness"}
