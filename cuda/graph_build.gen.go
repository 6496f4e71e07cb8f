// Code generated from graph/graph_build.cu by `make kernels`. DO NOT EDIT.

package cuda

type EdgeEnds struct {
	Source Integers
	Target Integers
	Count  int64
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
	Grid        GridLink
	Ends        EdgeEnds
	Weights     Rows
	Sortable    Sortable
	VertexCount int32
	Symmetric   bool
	KeepRepeats bool
	Offsets     Ptr[int64]
	Targets     Ptr[int32]
	ArcWeights  Ptr[byte]
}

type ListEdgesArgs struct {
	Grid      GridLink
	Rows      Rows
	Symmetric bool
	Sources   Ptr[int32]
	Targets   Ptr[int32]
	Weights   Ptr[byte]
}

type SurveyArgs struct {
	Grid  GridLink
	Rows  Rows
	Hubs  PieceList
	Loops Ptr[int32]
}

var IdRange = Kernel[IdRangeArgs]{Module: "graph_build", Name: "id_range", Cooperative: true}
var Renumber = Kernel[RenumberArgs]{Module: "graph_build", Name: "renumber", Cooperative: true}
var BuildRows = Kernel[BuildRowsArgs]{Module: "graph_build", Name: "build_rows", Cooperative: true}
var ListEdges = Kernel[ListEdgesArgs]{Module: "graph_build", Name: "list_edges", Cooperative: true}
var Survey = Kernel[SurveyArgs]{Module: "graph_build", Name: "survey", Cooperative: true}
