package network

import (
	"golang.org/x/sys/cpu"

	"github.com/trackgraph/trackgraph/cuda"
)

func fastestKernels() kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return portable
	}
	return kernels{multiplyAVX2, addRowsAVX2, normaliseAVX2, scaleAndShiftAVX2, activateAVX2}
}

func activateAVX2(values []float32, activation cuda.Activation) {
	switch activation {
	case cuda.ActivationRelu:
		rectifyAVX2(values, 0)
	case cuda.ActivationLeakyRelu:
		rectifyAVX2(values, 0.01)
	case cuda.ActivationElu:
		eluAVX2(values)
	case cuda.ActivationSilu:
		siluAVX2(values)
	case cuda.ActivationSigmoid:
		sigmoidAVX2(values)
	case cuda.ActivationTanh:
		tanhAVX2(values)
	default:
		activatePortably(values, activation)
	}
}

//go:noescape
func multiplyAVX2(sums []float32, sumStride int, inputs []float32, inputStride int, panel []float32, rows int)

//go:noescape
func addRowsAVX2(sums []float32, step int, table []float32, stride int, chosen []int32)

//go:noescape
func normaliseAVX2(values []float32, stride int, inverseWidth float32)

//go:noescape
func scaleAndShiftAVX2(values, affine []float32)

//go:noescape
func rectifyAVX2(values []float32, slope float32)

//go:noescape
func eluAVX2(values []float32)

//go:noescape
func siluAVX2(values []float32)

//go:noescape
func sigmoidAVX2(values []float32)

//go:noescape
func tanhAVX2(values []float32)
