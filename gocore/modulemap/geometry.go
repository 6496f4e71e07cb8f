package modulemap

import (
	"math"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// This file has the values on which a map cuts. cuda/modulemap/geometry.cuh repeats it step for step.
// A product that is added to something is converted first. That rounds it, and so keeps the compiler
// from fusing the two operations on processors that can.

const pi float32 = math.Pi

// point is a hit with its r, phi and eta.
type point = cuda.PlacedHit

// pointOf works in float64 and rounds to float32. It does not use package math's atan2 and asinh,
// because each library rounds those in its own way. The sign is that of the map's convention.
func pointOf(x, y, z, sign float32) point {
	wideX, wideY := float64(x), float64(y)
	r := math.Sqrt(float64(wideX*wideX) + float64(wideY*wideY))
	return point{
		X: x, Y: y, Z: z, R: float32(r),
		Phi: float32(azimuth(wideX, wideY, r)), Eta: sign * float32(pseudorapidity(float64(z), r)),
	}
}

// azimuth is atan2(y, x), found by halving the angle twice.
func azimuth(x, y, r float64) float64 {
	half := math.Abs(y) / (r + math.Abs(x))
	quarter := half / (1 + math.Sqrt(1+float64(half*half)))
	angle := float64(4 * (quarter * oddSeries(-(quarter * quarter))))
	if x < 0 {
		angle = math.Pi - angle
	}
	if y < 0 {
		return -angle
	}
	return angle
}

// pseudorapidity is asinh(z / r), found as the logarithm of a mantissa in [1, 2) and an exponent.
func pseudorapidity(z, r float64) float64 {
	fraction, exponent := math.Frexp((math.Abs(z) + math.Sqrt(float64(r*r)+float64(z*z))) / r)
	mantissa := float64(2 * fraction)
	t := (mantissa - 1) / (mantissa + 1)
	eta := float64(float64(exponent-1)*math.Ln2) + float64(2*float64(t*oddSeries(t*t)))
	if z < 0 {
		return -eta
	}
	return eta
}

var oddReciprocals = func() (terms [20]float64) {
	for i := range terms {
		terms[i] = 1 / float64(39-2*i)
	}
	return terms
}()

// oddSeries is 1 + u/3 + u²/5 + ..., summed from the last of twenty terms.
func oddSeries(u float64) (total float64) {
	for _, term := range &oddReciprocals {
		total = float64(total*u) + term
	}
	return total
}

// ratio is a quotient, or 0 if the divisor is 0.
func ratio(top, bottom float32) float32 {
	if bottom == 0 {
		return 0
	}
	return top / bottom
}

// pairValues returns z0, dphi, phiSlope and deta.
func pairValues(a, b *point) (z0, dphi, phiSlope, deta float32) {
	if dphi = b.Phi - a.Phi; dphi > pi {
		dphi -= 2 * pi
	} else if dphi < -pi {
		dphi += 2 * pi
	}
	if dr := b.R - a.R; dr != 0 {
		z0, phiSlope = a.Z-a.R*(b.Z-a.Z)/dr, dphi/dr
	}
	return z0, dphi, phiSlope, b.Eta - a.Eta
}

// slopes returns dz/dr and dy/dx.
func slopes(a, b *point) (dzdr, dydx float32) {
	return ratio(b.Z-a.Z, b.R-a.R), ratio(b.Y-a.Y, b.X-a.X)
}

// tripleValues returns all ten values of three hits, in the order of CutNames.
func tripleValues(a, b, c *point, sign float32) (v [NumCuts]float32) {
	v[0], v[1], v[2], v[3] = pairValues(a, b)
	v[4], v[5], v[6], v[7] = pairValues(b, c)
	innerDzdr, innerDydx := slopes(a, b)
	outerDzdr, outerDydx := slopes(b, c)
	v[8], v[9] = innerDzdr-outerDzdr, float32(sign*innerDydx)-outerDydx
	return v
}

// between is 1 for a value within its range, and 0 for any other or for NaN. It has no branch,
// because the processor could not predict one.
func between(low, value, high float32) int {
	return engine.One(low <= value) & engine.One(value <= high)
}

// within is 1 if all four values of a pair are within their ranges, and otherwise 0.
func within(v *[4]float32, r *cuda.PairRanges) int {
	return between(r.Low[0], v[0], r.High[0]) & between(r.Low[1], v[1], r.High[1]) &
		between(r.Low[2], v[2], r.High[2]) & between(r.Low[3], v[3], r.High[3])
}

// widen makes some ranges cover others.
func widen(hull, other *cuda.PairRanges) {
	for i := range hull.Low {
		if other.Low[i] < hull.Low[i] {
			hull.Low[i] = other.Low[i]
		}
		if other.High[i] > hull.High[i] {
			hull.High[i] = other.High[i]
		}
	}
}
