// Code generated from tracking/hit_links.cuh by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

type HitLinks struct {
	Successor   int32
	Predecessor int32
	BestOut     float32
	BestIn      float32
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(HitLinks{}) % 16]byte{}
