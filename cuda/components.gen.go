// Code generated from graph/components.cu by `make kernels`. DO NOT EDIT.

package cuda

type ComponentsArgs struct {
	Labels    Ptr[int32]
	Symmetric bool
}

type ComponentCount struct {
	Count uint32
}

var Components = GraphKernel[ComponentsArgs]{Module: "components", Name: "components"}
