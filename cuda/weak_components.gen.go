// Code generated from graph/weak_components.cu by `make kernels`. DO NOT EDIT.

package cuda

type WeakComponentsArgs struct {
	Grid      GridLink
	Out       Rows
	Hubs      PieceList
	Labels    Ptr[int32]
	Symmetric bool
}

var WeakComponents = Kernel[WeakComponentsArgs]{Module: "weak_components", Name: "weak_components", Cooperative: true}
