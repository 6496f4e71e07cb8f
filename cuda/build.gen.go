// Code generated from graph/build.cu by `make kernels`. DO NOT EDIT.

package cuda

type Repeats int32

const (
	RepeatsLeast    Repeats = 0
	RepeatsKeep     Repeats = 1
	RepeatsSum      Repeats = 2
	RepeatsGreatest Repeats = 3
)

type Count struct {
	Value uint64
}

type IdRangeArgs struct {
	Grid GridLink
	Ends EdgeEnds
}

type RenumberArgs struct {
	Grid      GridLink
	Ends      EdgeEnds
	Sortable  Sortable
	Ids       Ptr[int64]
	Positions Ptr[int32]
}

type BuildRowsArgs struct {
	Grid          GridLink
	Ends          EdgeEnds
	Weights       Ptr[byte]
	WeightType    Element
	Sortable      Sortable
	VertexCount   int32
	Symmetric     bool
	DropLoops     bool
	Repeats       Repeats
	Offsets       Ptr[int64]
	Targets       Ptr[int32]
	ArcWeights    Ptr[byte]
	ArcWeightType Element
}

type ListEdgesArgs struct {
	Grid    GridLink
	Order   EdgeOrder
	Sources Ptr[int32]
	Targets Ptr[int32]
	Weights Ptr[byte]
}

var IdRange = Kernel[IdRangeArgs]{Module: "build", Name: "id_range", Cooperative: true}
var Renumber = Kernel[RenumberArgs]{Module: "build", Name: "renumber", Cooperative: true}
var BuildRows = Kernel[BuildRowsArgs]{Module: "build", Name: "build_rows", Cooperative: true}
var ListEdges = Kernel[ListEdgesArgs]{Module: "build", Name: "list_edges", Cooperative: true}
