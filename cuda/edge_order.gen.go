// Code generated from ops/edge_order.cuh by `make kernels`. DO NOT EDIT.

package cuda

const RunArcs = 1024

type EdgeOrder struct {
	Rows        Rows
	Symmetric   bool
	EdgesBefore Ptr[int64]
}
