// Code generated from graph/contraction.cu by `make kernels`. DO NOT EDIT.

package cuda

type NumberPartsArgs struct {
	Grid     GridLink
	Parts    Ptr[int32]
	Nodes    Ptr[int32]
	Founders Ptr[int32]
	Count    int32
}

type RenameArgs struct {
	Grid     GridLink
	Labels   Ptr[int32]
	Smallest Ptr[uint32]
	Count    int32
}

type GroupCount struct {
	Count int32
}

type ContractArgs struct {
	Nodes        Ptr[int32]
	Sources      Ptr[int32]
	Targets      Ptr[int32]
	Weights      Ptr[byte]
	WholeWeights Ptr[float64]
	Scale        float64
	Count        int64
	WeightType   Element
}

var NumberParts = Kernel[NumberPartsArgs]{Module: "contraction", Name: "number_parts", Cooperative: true}
var NameBySmallest = Kernel[RenameArgs]{Module: "contraction", Name: "name_by_smallest", Cooperative: true}
var ContractEdges = Kernel[ContractArgs]{Module: "contraction", Name: "contract_edges", Cooperative: false}
