// Code generated from graph/propagation.cu by `make kernels`. DO NOT EDIT.

package cuda

type PropagationArgs struct {
	Tally      TallyMemory
	Labels     Ptr[int32]
	Best       Ptr[uint64]
	MostRounds int64
}

var PropagateLabels = GraphKernel[PropagationArgs]{Module: "propagation", Name: "propagate_labels"}
