package matching

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEtaAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() float64 { return math.Ldexp(random.NormFloat64(), random.IntN(20)) }
	for range 10_000 {
		x, y, z := draw(), draw(), draw()
		expected := math.Asinh(z / math.Hypot(x, y))
		require.InDelta(t, expected, etaOf(x, y, z), 1e-7*math.Abs(expected)+1e-15, "at %v, %v, %v", x, y, z)
	}
	assert.Zero(t, etaOf(3, 7, 0))
	assert.True(t, math.IsInf(float64(etaOf(0, 0, -1)), -1))
	assert.True(t, math.IsNaN(float64(etaOf(0, 0, 0))))
}
