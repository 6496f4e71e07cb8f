// Code generated from tracking/noise.cuh by `make kernels`. DO NOT EDIT.

package cuda

type NoiseRule struct {
	Id         int64
	IsDeclared bool
}
