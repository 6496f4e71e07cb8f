// Code generated from ops/algorithm.cuh by `make kernels`. DO NOT EDIT.

package cuda

type GraphLink struct {
	Grid    GridLink
	Rows    Rows
	Reverse Rows
	Sweep   Sweep
	Paging  Paging
}
