// Code generated from graph/row_weights.cu by `make kernels`. DO NOT EDIT.

package cuda

type RowWeightsArgs struct {
	Sums       Ptr[byte]
	Type       Element
	Scale      float64
	AreLengths bool
}

var RowWeights = GraphKernel[RowWeightsArgs]{Module: "row_weights", Name: "row_weights"}
