package trackfit

import (
	"cmp"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const (
	gevPerTeslaMM = 0.299792458e-3
	pionMass      = 0.13957
)

// station is a hit on a track.
type station struct {
	vector
	arc           float64 // how far along the track it lies
	across, along float64 // its resolutions
	onDisc        bool
}

func (in input) fitOnCPU(c *engine.Call, out output) {
	offsets, stations := jagged.Check(c, in.offsets, in.entries.Len()), in.stations(c)
	ndf, valid := mem.Slice[int32](out.ndf), mem.Slice[bool](out.valid)
	c.For(len(valid), 256, func(_, first, limit int) {
		for track := first; track < limit; track++ {
			own, nan := stations[offsets[track]:offsets[track+1]], math.NaN()
			values, ok := fitter{in.Options, own}.fit()
			if ndf[track], valid[track] = int32(max(2*len(own)-5, 1)), ok; !ok {
				values = [...]float64{nan, nan, nan, nan, nan, nan, math.Inf(1)}
			}
			for i, value := range values {
				mem.Slice[float32](out.parameters[i])[track] = float32(value)
			}
		}
	})
}

// stations checks and gathers the hits of all tracks.
func (in input) stations(c *engine.Call) []station {
	entries, x, y, z := c.Int64s(in.entries), c.Float64s(in.x), c.Float64s(in.y), c.Float64s(in.z)
	across, along, endcap := c.Float64s(in.across), c.Float64s(in.along), c.ToHost(in.endcap).Bytes()
	resolution := func(name fault.Field, byHit []float64, hit int64, otherwise float64) float64 {
		if len(byHit) == 0 {
			return otherwise
		}
		if !isPositive(byHit[hit]) {
			c.Fail(fault.Value("%s[%d] is %v, but must be positive and finite", name, hit, byHit[hit]))
		}
		return byHit[hit]
	}
	stations := engine.Temporary[station](c, len(entries))
	for i := 0; i < len(entries) && !c.Interrupted(i); i++ {
		hit := entries[i]
		if uint64(hit) >= uint64(len(x)) {
			c.Fail(fault.Value("{Hits}[%d] is %d, which is not the index of one of the %d hits", i, hit, len(x)))
			break
		}
		if !isFinite(x[hit] + y[hit] + z[hit]) {
			c.Fail(fault.Value("hit %d lies at (%v, %v, %v), which is not finite", hit, x[hit], y[hit], z[hit]))
		}
		stations[i] = station{
			vector: vector{x[hit], y[hit], z[hit]}, onDisc: math.Abs(z[hit]) > BarrelEnd,
			across: resolution("ResolutionAcross", across, hit, in.ResolutionAcross), along: resolution("ResolutionAlong", along, hit, in.ResolutionAlong),
		}
		if len(endcap) > 0 {
			stations[i].onDisc = endcap[hit] != 0
		}
	}
	return stations
}

// fitter fits one track.
type fitter struct {
	Options
	stations []station
}

func (f fitter) fit() (values [parameterCount]float64, valid bool) {
	if len(f.stations) < 3 {
		return values, false
	}
	h := f.reference()
	var m misfit
	perLayer := f.scattering(h)
	for i := len(f.stations) - 1; i > 0; i-- {
		m.addHit(h, &f.stations[i], perLayer)
		m.stepBack(h, f.stations[i].arc-f.stations[i-1].arc)
	}
	m.addHit(h, &f.stations[0], 0)
	best := m.solve()

	fitted := f.corrected(h, best)
	perigee := fitted.approach(vector{})
	values = [...]float64{
		gevPerTeslaMM * math.Abs(f.Field/fitted.curvature), math.Asinh(fitted.slope), math.Atan2(perigee.sinPhi, perigee.cosPhi),
		-perigee.offset, fitted.start.z + fitted.slope*perigee.arc, float64(cmp.Compare(0, fitted.curvature*f.Field)), max(best[unit], 0),
	}
	return values, isFinite(values[1] + values[2] + values[3] + values[4] + best[unit])
}

func (f fitter) bestPoint(score func(vector) float64) vector {
	return slices.MaxFunc(f.stations, func(a, b station) int { return cmp.Compare(score(a.vector), score(b.vector)) }).vector
}

// reference lays a helix through three hits that are far apart, and orders the hits along it, inside out.
func (f fitter) reference() helix {
	a := f.bestPoint(func(p vector) float64 { return -across(p, vector{}) })
	c := f.bestPoint(func(p vector) float64 { return across(p, a) })
	b := f.bestPoint(func(p vector) float64 { return across(p, a) * across(p, c) })
	h, before := circleThrough(a, b, c), 0.0
	for i := range f.stations {
		// A hit is taken to lie within half a turn of the one that is listed before it.
		arc := h.approach(f.stations[i].vector).arc
		if turns := math.RoundToEven((before - arc) * h.curvature / (2 * math.Pi)); turns != 0 {
			arc += turns * 2 * math.Pi / h.curvature
		}
		f.stations[i].arc, before = arc, arc
	}
	slices.SortStableFunc(f.stations, func(a, b station) int { return cmp.Compare(a.arc, b.arc) })
	first, last := f.stations[0], f.stations[len(f.stations)-1]
	h.slope = (last.z - first.z) / (last.arc - first.arc)
	h.start.z = first.z - h.slope*first.arc
	// A track that curls comes back to the axis, so there z helps to tell which end is its start.
	zWeight := float64(engine.One(math.Abs((last.arc-first.arc)*h.curvature) > math.Pi))
	if across(last.vector, vector{})+zWeight*last.z*last.z >= across(first.vector, vector{})+zWeight*first.z*first.z {
		return h
	}
	slices.Reverse(f.stations)
	for i := range f.stations {
		f.stations[i].arc *= -1
	}
	return helix{h.start, -h.cosPhi, -h.sinPhi, -h.curvature, -h.slope}
}

// scattering is the variance of the angle by which a layer turns a pion that crosses it squarely.
func (f fitter) scattering(h helix) float64 {
	inverseP := math.Abs(h.curvature/(gevPerTeslaMM*f.Field)) / math.Sqrt(1+h.slope*h.slope)
	turn := 0.0136 * inverseP * (1 + 0.038*math.Log(max(f.Material, 1e-5)))
	return turn * turn * (1 + pionMass*pionMass*inverseP*inverseP) * f.Material
}

// addHit adds a hit's measurement, and first the scattering by which the track leaves its layer.
func (m *misfit) addHit(h helix, s *station, scattering float64) {
	near, r := h.approach(s.vector), math.Sqrt(across(s.vector, vector{}))
	outward, sideways := 1.0, 0.0 // the track's direction, along r and along φ
	if r > 0 {
		outward, sideways = (s.x*near.cosPhi+s.y*near.sinPhi)/r, (s.x*near.sinPhi-s.y*near.cosPhi)/r
	}
	// The errors in the hit's two directions each move it to the side of the track (u) and in z.
	u1, z1, u2, z2, normal := s.across*outward, -s.across*h.slope*sideways, 0.0, s.along, outward
	if s.onDisc {
		u2, z2, normal = -s.along*sideways, -s.along*h.slope*outward, h.slope
	}

	// A slanted crossing sees more material, up to ten times as much.
	secant2 := 1 + h.slope*h.slope
	variance := scattering / max(math.Abs(normal)/math.Sqrt(secant2), 0.1)
	m.allowKink(linear{angle: 1}, variance*secant2)
	m.allowKink(linear{tilt: secant2, bend: h.curvature * h.slope}, variance)

	least := s.across * s.across / 100 // keeps the weights finite where a track grazes its layer
	uu, uz, zz := u1*u1+u2*u2+least, u1*z1+u2*z2, z1*z1+z2*z2+least
	rise, shared := s.z-h.start.z-h.slope*s.arc, uz/uu
	m.addSquare(linear{offset: 1, unit: -near.offset}, 1/uu)
	m.addSquare(linear{offset: -shared, height: 1, unit: shared*near.offset - rise}, 1/(zz-shared*uz))
}

// corrected applies the departures at the innermost hit to the reference helix.
func (f fitter) corrected(h helix, best linear) helix {
	inner, outer := f.stations[0], f.stations[len(f.stations)-1]
	near := h.approach(inner.vector)
	shift, phi := best[offset]-near.offset, math.Atan2(near.sinPhi, near.cosPhi)+best[angle]
	fitted := helix{
		vector{inner.x - shift*near.sinPhi, inner.y + shift*near.cosPhi, h.start.z + h.slope*inner.arc + best[height]},
		math.Cos(phi), math.Sin(phi), h.curvature + best[bend], h.slope + best[tilt],
	}
	// A sagitta that is within the rounding of float32 coordinates is none.
	if length := outer.arc - inner.arc; math.Abs(fitted.curvature)*length*length/8 < 0x1p-23*math.Sqrt(across(outer.vector, vector{})) {
		fitted.curvature = 0
	}
	return fitted
}
