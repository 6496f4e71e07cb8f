package network

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/cuda"
)

func randomValues(random *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func TestTheVectorKernelsAgreeWithThePortableOnes(t *testing.T) {
	const rows, stride, depth = 2 * bandRows, 64, 37
	random := rand.New(rand.NewPCG(1, 2))
	start, inputs, panel := randomValues(random, rows*stride), randomValues(random, rows*stride), randomValues(random, depth*panelWidth)
	for name, apply := range map[string]func(kernels, []float32){
		"multiply":      func(k kernels, v []float32) { k.multiply(v[panelWidth:], stride, inputs, stride, panel, rows) },
		"gather":        func(k kernels, v []float32) { k.addRows(v, stride, inputs, stride, []int32{7, 0, 7, 11}) },
		"sum":           func(k kernels, v []float32) { k.addRows(v, 0, inputs, stride, []int32{7, 0, 7, 11}) },
		"normalise":     func(k kernels, v []float32) { k.normalise(v, stride, 1.0/60) },
		"scaleAndShift": func(k kernels, v []float32) { k.scaleAndShift(v, inputs[:2*stride]) },
	} {
		got, want := slices.Clone(start), slices.Clone(start)
		apply(vector, got)
		apply(portable, want)
		assert.NotEqual(t, start, got, name)
		assert.InDeltaSlice(t, want, got, 1e-5, name)
	}
}

func TestActivationsAreAccurateAtEverySizeAndPassNaNOn(t *testing.T) {
	values := []float32{float32(math.NaN()), 0}
	for size := 1e-20; len(values) < 1024; size *= 1.11 {
		values = append(values, float32(size), float32(-size))
	}
	for name, activation := range activations {
		got, want := slices.Clone(values), slices.Clone(values)
		vector.activate(got, activation)
		portable.activate(want, activation)
		assert.True(t, math.IsNaN(float64(got[0])) && math.IsNaN(float64(want[0])), name)
		for i := 1; i < len(values); i++ {
			require.InDelta(t, want[i], got[i], 4e-7*math.Abs(float64(want[i]))+1e-30, "%s(%v)", name, values[i])
		}
	}
}

func TestEveryHalfRoundsToItselfAndTiesGoToEven(t *testing.T) {
	for bits := uint16(0); halfValue(bits) < largestHalf; bits++ {
		value, next := halfValue(bits), halfValue(bits+1)
		middle := (value + next) / 2
		got := [...]uint16{halfBits(value), halfBits(-value), halfBits(middle), halfBits(math.Nextafter32(middle, next))}
		require.Equal(t, [...]uint16{bits, bits | 0x8000, bits + bits&1, bits + 1}, got)
	}
	assert.Equal(t, []float32{0x1p-24, 1, largestHalf}, []float32{halfValue(1), halfValue(0x3c00), halfValue(0x7bff)})
}

// chainOfSteps is a program in which each step of message passing is three layers on the edges.
func chainOfSteps(steps, width int) *program {
	p := &program{hitFeatures: &matrix{ofHits, 3}, edgeFeatures: &matrix{ofEdges, width}}
	p.output = p.edgeFeatures
	for i := range 3 * steps {
		layer := &step{output: &matrix{ofEdges, width}, parts: []part{{term: term{p.output, sameRow}}}}
		layer.finish.activation = cuda.ActivationRelu
		if p.steps, p.output = append(p.steps, layer), layer.output; i%3 == 2 {
			p.steps = append(p.steps, &step{kind: messageStep, input: p.output, output: &matrix{ofHits, 2 * width}})
		}
	}
	return p
}

func TestStepsAreFusedAsFarAsSharedMemoryAllowsAndRunInPlace(t *testing.T) {
	for _, c := range []struct {
		variant             gpuVariant
		stages, edgeBuffers int
	}{
		{gpuVariant{isHalf: true, sharedBytes: 227 << 10}, 1, 1},
		{gpuVariant{sharedBytes: 163 << 10}, 2, 1},
		{gpuVariant{}, 6, 2},
	} {
		result := chainOfSteps(8, 128).plan(c.variant.canFuse)
		assert.Len(t, result.stages, 8*(c.stages+1))
		assert.Len(t, slices.DeleteFunc(result.buffers, func(m *matrix) bool { return m.rows != ofEdges }), c.edgeBuffers)
	}
}
