// Code generated from ops/sort.cuh by `make kernels`. DO NOT EDIT.

package cuda

const Radix = 256

const MaxSortingWarps = 8192

type Sortable struct {
	Keys        Ptr[uint64]
	SpareKeys   Ptr[uint64]
	Values      Ptr[float64]
	SpareValues Ptr[float64]
	Bins        Ptr[int64]
	Count       int64
}
