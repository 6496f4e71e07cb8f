// Code generated from graph/modularity.cu by `make kernels`. DO NOT EDIT.

package cuda

type WeighArgs struct {
	Labels   Ptr[int32]
	Leaving  Ptr[uint64]
	Entering Ptr[uint64]
	Inner    Ptr[uint64]
	Scale    float64
}

type Weighed struct {
	Total uint64
	Inner uint64
}

type SumByLabelArgs struct {
	Values Ptr[uint64]
	Labels Ptr[int32]
	Sums   Ptr[uint64]
	Count  int32
}

type ExpectationArgs struct {
	Grid     GridLink
	Leaving  Ptr[uint64]
	Entering Ptr[uint64]
	Total    float64
	Count    int32
}

type Expectation struct {
	Share uint64
}

var SumByLabel = Kernel[SumByLabelArgs]{Module: "modularity", Name: "sum_by_label", Cooperative: false}
var Expect = Kernel[ExpectationArgs]{Module: "modularity", Name: "expect", Cooperative: true}
var Weigh = GraphKernel[WeighArgs]{Module: "modularity", Name: "weigh"}
