// Code generated from graph/paged_pagerank.cu by `make kernels`. DO NOT EDIT.

package cuda

type PagedPageRankArgs struct {
	Grid    GridLink
	Paging  Paging
	In      Rows
	Pieces  Ptr[Piece]
	Sums    Ptr[float64]
	Ranking Ranking
	Weigh   bool
}

var PagedPageRankFloat32 = Kernel[PagedPageRankArgs]{Module: "paged_pagerank", Name: "paged_page_rank_float32", Cooperative: true}
var PagedPageRankFloat64 = Kernel[PagedPageRankArgs]{Module: "paged_pagerank", Name: "paged_page_rank_float64", Cooperative: true}
