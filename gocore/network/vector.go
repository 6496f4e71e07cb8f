package network

import (
	"math"

	"github.com/trackgraph/trackgraph/cuda"
)

// bandRows is the number of rows that a product computes at once.
const bandRows = 6

// tile is some consecutive rows. Its values have room for a whole number of bands.
type tile struct {
	values       []float32
	rows, stride int
}

func (t tile) row(i int) []float32 { return t.values[i*t.stride:][:t.stride] }

// biased returns a tile in which every row is the bias.
func biased(room []float32, rows int, bias []float32) tile {
	values := room[:roundUp(rows, bandRows)*len(bias)]
	for done := copy(values, bias); done < len(values); {
		done += copy(values[done:], values[:done])
	}
	return tile{values, rows, len(bias)}
}

func (t tile) addProduct(inputs tile, p part) {
	rows, size := roundUp(t.rows, bandRows), p.matrix.width*panelWidth
	for panel := 0; panel*size < len(p.weights); panel++ {
		vector.multiply(t.values[panel*panelWidth:rows*t.stride], t.stride, inputs.values[:rows*inputs.stride], inputs.stride,
			p.weights[panel*size:][:size], rows)
	}
}

// kernels are the CPU's inner loops. Strides are multiples of 32, and no slice is empty. Each passes a
// NaN on, so that an overflow reaches the result.
type kernels struct {
	// multiply adds the product of some whole bands of inputs and one panel to 16 columns of sums.
	multiply func(sums []float32, sumStride int, inputs []float32, inputStride int, panel []float32, rows int)
	// addRows adds the chosen rows of a table to the rows of sums. If step is 0, all go to the same row.
	addRows func(sums []float32, step int, table []float32, stride int, chosen []int32)
	// normalise is the layer norm of rows whose mean is 0. A row whose squares overflow becomes NaN.
	normalise func(values []float32, stride int, inverseWidth float32)
	// scaleAndShift takes a row of scales and then a row of shifts.
	scaleAndShift func(values, affine []float32)
	activate      func(values []float32, activation cuda.Activation)
}

var (
	portable = kernels{multiplyPortably, addRowsPortably, normalisePortably, scaleAndShiftPortably, activatePortably}
	// vector holds the fastest kernels that this processor can run.
	vector = fastestKernels()
)

func multiplyPortably(sums []float32, sumStride int, inputs []float32, inputStride int, panel []float32, rows int) {
	depth := len(panel) / panelWidth
	// Two rows of four sums fit the registers of any processor.
	for row := 0; row < rows; row += 2 {
		upper, lower := inputs[row*inputStride:][:depth], inputs[(row+1)*inputStride:][:depth]
		for column := 0; column < panelWidth; column += 4 {
			a, b := (*[4]float32)(sums[row*sumStride+column:]), (*[4]float32)(sums[(row+1)*sumStride+column:])
			a0, a1, a2, a3, b0, b1, b2, b3 := a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]
			for k, x := range upper {
				w, y := (*[4]float32)(panel[k*panelWidth+column:]), lower[k]
				a0, a1, a2, a3 = a0+x*w[0], a1+x*w[1], a2+x*w[2], a3+x*w[3]
				b0, b1, b2, b3 = b0+y*w[0], b1+y*w[1], b2+y*w[2], b3+y*w[3]
			}
			*a, *b = [4]float32{a0, a1, a2, a3}, [4]float32{b0, b1, b2, b3}
		}
	}
}

func addRowsPortably(sums []float32, step int, table []float32, stride int, chosen []int32) {
	for i, row := range chosen {
		to := sums[i*step:][:stride]
		for column, value := range table[int(row)*stride:][:stride] {
			to[column] += value
		}
	}
}

func normalisePortably(values []float32, stride int, inverseWidth float32) {
	for ; len(values) > 0; values = values[stride:] {
		var squares float32
		for _, value := range values[:stride] {
			squares += value * value
		}
		factor := 1/float32(math.Sqrt(float64(squares*inverseWidth+layerNormEpsilon))) + 0*squares
		for i := range values[:stride] {
			values[i] *= factor
		}
	}
}

func scaleAndShiftPortably(values, affine []float32) {
	scales, shifts := affine[:len(affine)/2], affine[len(affine)/2:]
	for ; len(values) > 0; values = values[len(scales):] {
		for i, scale := range scales {
			values[i] = values[i]*scale + shifts[i]
		}
	}
}

var formulas = [...]func(float64) float64{
	cuda.ActivationRelu:      func(x float64) float64 { return max(x, 0) },
	cuda.ActivationLeakyRelu: func(x float64) float64 { return max(x, 0.01*x) },
	cuda.ActivationElu:       func(x float64) float64 { return max(x, 0) + math.Expm1(min(x, 0)) },
	cuda.ActivationGelu:      func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 },
	cuda.ActivationSilu:      func(x float64) float64 { return x / (1 + math.Exp(-x)) },
	cuda.ActivationSigmoid:   func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	cuda.ActivationTanh:      math.Tanh,
}

func activatePortably(values []float32, activation cuda.Activation) {
	if formula := formulas[activation]; formula != nil {
		for i, value := range values {
			values[i] = float32(formula(float64(value)))
		}
	}
}
