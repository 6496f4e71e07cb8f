// Code generated from graph/pagerank.cu by `make kernels`. DO NOT EDIT.

package cuda

type PageRankArgs struct {
	Restart       Ptr[float64]
	Start         Ptr[float64]
	Dangling      Ptr[float64]
	Ranks         Ptr[byte]
	Portions      Ptr[byte]
	Shares        Ptr[byte]
	WeightScale   float64
	Alpha         float64
	Tolerance     float64
	MaxIterations int32
	Hubs          int32
}

type PageRankReport struct {
	Iterations int32
	Converged  bool
}

var PageRankFloat32 = GraphKernel[PageRankArgs]{Module: "pagerank", Name: "page_rank_float32"}
var PageRankHubsFirst = GraphKernel[PageRankArgs]{Module: "pagerank", Name: "page_rank_hubs_first"}
var PageRankFloat64 = GraphKernel[PageRankArgs]{Module: "pagerank", Name: "page_rank_float64"}
