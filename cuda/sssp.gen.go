// Code generated from graph/sssp.cu by `make kernels`. DO NOT EDIT.

package cuda

type TightArcsArgs struct {
	Grid      GridLink
	Out       Rows
	Hubs      PieceList
	Distances Reals
	Tight     Ptr[uint32]
}

var SsspUint32 = Kernel[SsspArgs]{Module: "sssp", Name: "sssp_uint32", Cooperative: true}
var SsspFloat32 = Kernel[SsspArgs]{Module: "sssp", Name: "sssp_float32", Cooperative: true}
var SsspFloat64 = Kernel[SsspArgs]{Module: "sssp", Name: "sssp_float64", Cooperative: true}
var TightArcs = Kernel[TightArcsArgs]{Module: "sssp", Name: "tight_arcs", Cooperative: true}
