// Code generated from graph/search_ends.cuh by `make kernels`. DO NOT EDIT.

package cuda

type SearchEnds struct {
	Sources     Ptr[int32]
	SourceCount int32
	OnlySource  int32
	Target      int32
}
