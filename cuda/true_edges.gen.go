// Code generated from hitgraph/true_edges.cu by `make kernels`. DO NOT EDIT.

package cuda

type Successors struct {
	Ordered  Ptr[int32]
	Firsts   Ptr[int32]
	Offsets  Ptr[int64]
	HitCount int32
}

type OrderHitsArgs struct {
	Grid        GridLink
	ParticleIds Integers
	Modules     Integers
	Radius      Ptr[float32]
	Noise       NoiseRule
	HasNoise    bool
	Sortable    Sortable
	Successors  Successors
}

type TrueEdgeCount struct {
	Edges uint64
}

type JoinHitsArgs struct {
	Successors Successors
	EdgeIndex  Ptr[int64]
	EdgeCount  int64
}

var OrderHits = Kernel[OrderHitsArgs]{Module: "true_edges", Name: "order_hits", Cooperative: true}
var JoinHits = Kernel[JoinHitsArgs]{Module: "true_edges", Name: "join_hits", Cooperative: false}
