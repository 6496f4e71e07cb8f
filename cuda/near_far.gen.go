// Code generated from graph/near_far.cuh by `make kernels`. DO NOT EDIT.

package cuda

type SsspArgs struct {
	Grid      GridLink
	Out       Rows
	Near      FrontierMemory
	Far       Ptr[int32]
	FarSizes  Ptr[uint32]
	QueuedIn  Ptr[uint32]
	Distances Ptr[byte]
	Widened   Ptr[float64]
	Delta     float64
	Source    int32
}
