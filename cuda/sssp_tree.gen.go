// Code generated from graph/sssp_tree.cu by `make kernels`. DO NOT EDIT.

package cuda

type SsspTreeArgs struct {
	Frontier     FrontierMemory
	Distances    Ptr[byte]
	Predecessors Ptr[uint32]
	Levels       Ptr[int32]
	Ends         SearchEnds
	Symmetric    bool
}

var SsspTreeUint32 = GraphKernel[SsspTreeArgs]{Module: "sssp_tree", Name: "sssp_tree_uint32"}
var SsspTreeFloat32 = GraphKernel[SsspTreeArgs]{Module: "sssp_tree", Name: "sssp_tree_float32"}
var SsspTreeFloat64 = GraphKernel[SsspTreeArgs]{Module: "sssp_tree", Name: "sssp_tree_float64"}
