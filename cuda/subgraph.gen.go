// Code generated from graph/subgraph.cu by `make kernels`. DO NOT EDIT.

package cuda

type InduceArgs struct {
	Grid        GridLink
	List        Integers
	Listed      int64
	Mask        Ptr[uint8]
	VertexCount int32
	Places      Ptr[int32]
	Positions   Ptr[int32]
	Ends        EdgeEnds
	Weights     Ptr[byte]
	WeightType  Element
	Sources     Ptr[int32]
	Targets     Ptr[int32]
	KeptWeights Ptr[byte]
}

type Induced struct {
	Vertices uint64
	Edges    uint64
}

var Induce = Kernel[InduceArgs]{Module: "subgraph", Name: "induce", Cooperative: true}
