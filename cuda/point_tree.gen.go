// Code generated from hitgraph/point_tree.cuh by `make kernels`. DO NOT EDIT.

package cuda

const TreeLevels = 6

type Points struct {
	Values     Reals
	Count      int32
	Dimensions int32
}

type PointTree struct {
	Points      Points
	Order       Ptr[int32]
	Tiles       Ptr[float32]
	Boxes       Ptr[float32]
	FirstGroups [6]int32
	Height      int32
}
