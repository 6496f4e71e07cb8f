// Code generated from graph/top.cu by `make kernels`. DO NOT EDIT.

package cuda

type TopArgs struct {
	Grid      GridLink
	Values    Reals
	Sortable  Sortable
	Count     int32
	Positions Ptr[int32]
}

type TopSize struct {
	Value int64
}

var FindTop = Kernel[TopArgs]{Module: "top", Name: "find_top", Cooperative: true}
