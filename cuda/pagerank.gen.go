// Code generated from graph/pagerank.cu by `make kernels`. DO NOT EDIT.

package cuda

const PullPieceArcs = 128

type PageRankArgs struct {
	Grid        GridLink
	Out         Rows
	In          Rows
	Hubs        PieceList
	OrderedHubs PieceList
	HubSums     Ptr[float64]
	Ranking     Ranking
}

var PageRankFloat32 = Kernel[PageRankArgs]{Module: "pagerank", Name: "page_rank_float32", Cooperative: true}
var PageRankFloat64 = Kernel[PageRankArgs]{Module: "pagerank", Name: "page_rank_float64", Cooperative: true}
