// Code generated from graph/mask.cu by `make kernels`. DO NOT EDIT.

package cuda

type MaskArgs struct {
	Grid            GridLink
	Order           EdgeOrder
	Ends            EdgeEnds
	FollowsOwnEdges bool
	Choice          Ptr[uint8]
	FirstBit        int64
	Mask            Ptr[uint32]
	Words           int64
	Ranks           Ptr[int64]
	RankCount       int64
}

var MaskArcs = Kernel[MaskArgs]{Module: "mask", Name: "mask_arcs", Cooperative: true}
