// Code generated from graph/triangles.cu by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

type UpwardRow struct {
	First int64
	Limit int64
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(UpwardRow{}) % 16]byte{}

type Upward struct {
	Rows Ptr[UpwardRow]
	Arcs Ptr[uint32]
}

type OrientArgs struct {
	Grid       GridLink
	Rows       Rows
	Upward     Upward
	Degrees    Ptr[uint32]
	BeforeRuns Ptr[int64]
}

type FindTrianglesArgs struct {
	Upward     Upward
	First      int32
	Limit      int32
	Next       Ptr[uint32]
	Counts     Ptr[uint64]
	OnlyTwoWay bool
}

type ClusterArgs struct {
	Grid       GridLink
	Rows       Rows
	Triangles  Ptr[uint64]
	TwoWay     Ptr[uint64]
	Clustering Ptr[float64]
}

type CornerSum struct {
	Value uint64
}

var Orient = Kernel[OrientArgs]{Module: "triangles", Name: "orient", Cooperative: true}
var FindTriangles = Kernel[FindTrianglesArgs]{Module: "triangles", Name: "find_triangles", Cooperative: false}
var Cluster = Kernel[ClusterArgs]{Module: "triangles", Name: "cluster", Cooperative: true}
