// Code generated from graph/ranks.cuh by `make kernels`. DO NOT EDIT.

package cuda

type Ranking struct {
	Restart       Ptr[float64]
	Ranks         Ptr[byte]
	Portions      Ptr[byte]
	Shares        Ptr[byte]
	Alpha         float64
	Tolerance     float64
	MaxIterations int32
}
