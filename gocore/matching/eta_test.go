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
	x, y, z := []float32{3, 0, 0}, []float32{7, 0, 0}, []float32{0, -1, 0}
	draw := func() float32 { return float32(math.Ldexp(random.NormFloat64(), random.IntN(20))) }
	for range 1000 {
		x, y, z = append(x, draw()), append(y, draw()), append(z, draw())
	}
	eta := make([]float32, len(z))
	fillEta(eta, x, y, z)
	assert.Zero(t, eta[0])
	assert.True(t, math.IsInf(float64(eta[1]), -1))
	assert.True(t, math.IsNaN(float64(eta[2])))
	for hit := 3; hit < len(z); hit++ {
		require.InEpsilon(t, math.Asinh(float64(z[hit])/math.Hypot(float64(x[hit]), float64(y[hit]))), eta[hit], 1e-7, "hit %d", hit)
	}
}
