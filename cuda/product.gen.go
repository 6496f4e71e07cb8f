// Code generated from graph/product.cu by `make kernels`. DO NOT EDIT.

package cuda

type ProductArgs struct {
	Values     Ptr[float64]
	Results    Ptr[float64]
	TakesLeast bool
}

var Product = GraphKernel[ProductArgs]{Module: "product", Name: "product"}
