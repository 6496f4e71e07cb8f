// Code generated from graph/paged_components.cu by `make kernels`. DO NOT EDIT.

package cuda

type PagedComponentsArgs struct {
	Grid      GridLink
	Paging    Paging
	Out       Rows
	Pieces    Ptr[Piece]
	Labels    Ptr[int32]
	Symmetric bool
}

var PagedComponents = Kernel[PagedComponentsArgs]{Module: "paged_components", Name: "paged_components", Cooperative: true}
