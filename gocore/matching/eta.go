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
		fillEta(eta[first:limit], x[first:], y[first:], z[first:])
	})
	return reals{narrow: eta}
}

// fillEta works out asinh(z / r) in two short loops, in which the processor overlaps many hits. One
// long loop takes nearly twice the time.
func fillEta(eta, x, y, z []float32) {
	var room [256]float64 // for e to the power of |eta|
	for first := 0; first < len(eta); first += len(room) {
		grown := room[:min(len(room), len(eta)-first)]
		for i := range grown {
			x, y, z := float64(x[first+i]), float64(y[first+i]), float64(z[first+i])
			across := x*x + y*y
			grown[i] = (math.Abs(z) + math.Sqrt(across+z*z)) / math.Sqrt(across)
		}
		for i, power := range grown {
			if power < math.MaxFloat64 {
				power = shortLog(power)
			}
			eta[first+i] = float32(math.Copysign(power, float64(z[first+i])))
		}
	}
}

// shortLog is the logarithm of a finite number from 1 on, to the precision of a float32. The
// library's works out twice as many digits, which would take a fifth of an evaluation's time.
func shortLog(x float64) float64 {
	// Halving brings it near 1, where the series is short.
	halvings := int64(math.Float64bits(x)-math.Float64bits(1/math.Sqrt2)) >> 52
	x = math.Float64frombits(math.Float64bits(x) - uint64(halvings)<<52)
	s := (x - 1) / (x + 1)
	q := s * s
	return float64(halvings)*math.Ln2 + s*(2+q*(2.0/3+q*(2.0/5+q*(2.0/7+q*(2.0/9)))))
}
