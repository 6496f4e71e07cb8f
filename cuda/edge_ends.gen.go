// Code generated from graph/edge_ends.cuh by `make kernels`. DO NOT EDIT.

package cuda

type EdgeEnds struct {
	Source Integers
	Target Integers
	Count  int64
}
