package matching

import (
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// pseudorapidity is that of each hit, seen from the origin.
func pseudorapidity(c *engine.Call, truth Truth) reals {
	axis := func(a array.Array) []float32 {
		return mem.Slice[float32](c.ToHost(c.Input("", mem.Array(a), mem.Float32)))
	}
	x, y, z := axis(truth.X), axis(truth.Y), axis(truth.Z)
	eta := engine.Temporary[float32](c, len(z))
	c.For(len(z), 1<<13, func(_, first, limit int) {
		for hit := first; hit < limit; hit++ {
			eta[hit] = etaOf(float64(x[hit]), float64(y[hit]), float64(z[hit]))
		}
	})
	return reals{narrow: eta}
}

// etaOf is asinh(z / r), to the precision of a float32. The library's functions work out twice as
// many digits, which would take a quarter of an evaluation's time.
func etaOf(x, y, z float64) float32 {
	across := x*x + y*y
	grown := (math.Abs(z) + math.Sqrt(across+z*z)) / math.Sqrt(across) // e to the power of |eta|
	if !(grown < math.Inf(1)) {
		return float32(math.Copysign(grown, z))
	}
	// Halving brings it near 1, where the series of the logarithm is short.
	halvings := (math.Float64bits(grown) - math.Float64bits(1/math.Sqrt2)) >> 52
	near := math.Float64frombits(math.Float64bits(grown) - halvings<<52)
	s := (near - 1) / (near + 1)
	s2 := s * s
	s4 := s2 * s2
	series := (1 + s2*(1.0/3)) + s4*((1.0/5+s2*(1.0/7))+s4*(1.0/9+s2*(1.0/11)))
	return float32(math.Copysign(float64(int64(halvings))*math.Ln2+2*s*series, z))
}
