// Code generated from graph/sssp.cu by `make kernels`. DO NOT EDIT.

package cuda

type SsspArgs struct {
	Near        FrontierMemory
	Far         Ptr[int32]
	FarSizes    Ptr[uint32]
	FarCapacity uint32
	QueuedIn    Ptr[uint32]
	Distances   Ptr[byte]
	Stride      float64
	Cutoff      float64
	Ends        SearchEnds
}

var SsspUint32 = GraphKernel[SsspArgs]{Module: "sssp", Name: "sssp_uint32"}
var SsspFloat32 = GraphKernel[SsspArgs]{Module: "sssp", Name: "sssp_float32"}
var SsspFloat64 = GraphKernel[SsspArgs]{Module: "sssp", Name: "sssp_float64"}
