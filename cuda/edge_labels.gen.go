// Code generated from hitgraph/edge_labels.cu by `make kernels`. DO NOT EDIT.

package cuda

type PairTable struct {
	Pairs    Ptr[uint64]
	Mask     uint64
	HitLimit int64
}

type LabelArgs struct {
	Grid   GridLink
	Edges  EdgeEnds
	Truth  EdgeEnds
	Table  PairTable
	Labels Ptr[bool]
}

type LevelCounts struct {
	Found uint64
	Wrong uint64
}

type TallyArgs struct {
	Grid     GridLink
	Edges    EdgeEnds
	Truth    EdgeEnds
	Table    PairTable
	Scores   Reals
	Cuts     Ptr[float64]
	CutCount int32
	Target   Ptr[uint8]
	Levels   Ptr[uint32]
	IsTrue   Ptr[uint8]
	Counts   Ptr[LevelCounts]
}

var LabelEdges = Kernel[LabelArgs]{Module: "edge_labels", Name: "label_edges", Cooperative: true}
var TallyEdges = Kernel[TallyArgs]{Module: "edge_labels", Name: "tally_edges", Cooperative: true}
