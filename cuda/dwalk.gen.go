// Code generated from tracking/dwalk.cu by `make kernels`. DO NOT EDIT.

package cuda

const BasketCapacity = 512

const EdgesForBasket = 160

type DWalkArgs struct {
	Grid        GridLink
	Graph       HitGraph
	Tracks      ChainedTracks
	ThMin       float32
	ThAdd       float32
	UnitWeights bool
	Rules       PathRules
	Edges       Ptr[OrientedEdge]
	Links       Ptr[HitLinks]
	Kept        Ptr[KeptEdge]
	Paths       Ptr[HitPaths]
	Entered     Ptr[int32]
	Parents     Ptr[int32]
	Numbers     Ptr[int32]
	BasketSizes Ptr[uint32]
	Baskets     Ptr[int32]
	MostBaskets int32
}

var Dwalk = Kernel[DWalkArgs]{Module: "dwalk", Name: "dwalk", Cooperative: true}
