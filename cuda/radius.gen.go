// Code generated from hitgraph/radius.cu by `make kernels`. DO NOT EDIT.

package cuda

const SlackDivisor = 4194304

type PlantArgs struct {
	Grid       GridLink
	Tree       PointTree
	Queries    Points
	SpareOrder Ptr[int32]
}

type NeighbourArgs struct {
	Grid          GridLink
	Tree          PointTree
	Queries       Points
	SquaredRadius float64
	Most          int32
	Buffers       Ptr[uint64]
	BufferSize    int64
	Warps         int32
	Sources       Ptr[int32]
	Targets       Ptr[int32]
	Capacity      int64
	Found         Ptr[uint64]
	GiveUpAt      uint64
}

type PairCount struct {
	Pairs uint64
}

type WriteIndexArgs struct {
	Rows      Rows
	EdgeIndex Ptr[int64]
}

var PlantTree = Kernel[PlantArgs]{Module: "radius", Name: "plant_tree", Cooperative: true}
var FindWithin = Kernel[NeighbourArgs]{Module: "radius", Name: "find_within", Cooperative: true}
var FindNearest = Kernel[NeighbourArgs]{Module: "radius", Name: "find_nearest", Cooperative: true}
var FindWithinWide = Kernel[NeighbourArgs]{Module: "radius", Name: "find_within_wide", Cooperative: true}
var FindNearestWide = Kernel[NeighbourArgs]{Module: "radius", Name: "find_nearest_wide", Cooperative: true}
var WriteIndex = Kernel[WriteIndexArgs]{Module: "radius", Name: "write_index", Cooperative: false}
