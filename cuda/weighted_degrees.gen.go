// Code generated from graph/weighted_degrees.cu by `make kernels`. DO NOT EDIT.

package cuda

type WeightedDegreesArgs struct {
	Grid      GridLink
	Rows      Rows
	List      Integers
	First     int32
	Count     int64
	Symmetric bool
	Sums      Ptr[float64]
}

var WeightedDegrees = Kernel[WeightedDegreesArgs]{Module: "weighted_degrees", Name: "weighted_degrees", Cooperative: true}
