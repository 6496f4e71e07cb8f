// Code generated from graph/paged_sssp.cu by `make kernels`. DO NOT EDIT.

package cuda

type PagedSsspArgs struct {
	Paging Paging
	Search SsspArgs
}

var PagedSsspUint32 = Kernel[PagedSsspArgs]{Module: "paged_sssp", Name: "paged_sssp_uint32", Cooperative: true}
var PagedSsspFloat32 = Kernel[PagedSsspArgs]{Module: "paged_sssp", Name: "paged_sssp_float32", Cooperative: true}
var PagedSsspFloat64 = Kernel[PagedSsspArgs]{Module: "paged_sssp", Name: "paged_sssp_float64", Cooperative: true}
