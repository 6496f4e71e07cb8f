package matching

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// noParticle is the row of a hit that has no particle.
const noParticle = -1

// census numbers the particles of an event. Those that own a hit come first.
type census struct {
	rows   *prim.Numbering
	owners []int32 // each hit's row, or noise
}

func takeCensus(c *engine.Call, in input) census {
	const usualHitsOfParticle = 10
	s := census{rows: prim.NewNumbering(c, len(in.particleID)/usualHitsOfParticle)}
	s.owners = s.rowsOf(c, in, in.particleID)
	return s
}

// rowsOf returns the row of each particle id, or noParticle for noise. A new particle gets a new row.
func (s census) rowsOf(c *engine.Call, in input, ids []int64) []int32 {
	rows := engine.Temporary[int32](c, len(ids))
	for i, id := range ids {
		if c.Interrupted(i) {
			break
		}
		switch rows[i] = noParticle; {
		case !in.noise.Holds(id):
			rows[i], _ = s.rows.Add(id)
		case in.noiseIsParticle:
			rows[i], _ = s.rows.Add(in.noise.Id)
		}
	}
	return rows
}

// particles returns the table of particles before any matching. Each entry of sizedBy is the row of
// a particle that gains a hit by it.
func (s census) particles(c *engine.Call, in input, sizedBy []int32, options Options) Particles {
	if in.listed != nil && options.MinParticleHits <= 0 {
		for _, id := range in.listed.IDs {
			s.rows.Add(id)
		}
	}
	if c.Err() != nil {
		return Particles{}
	}
	n := len(s.rows.IDs)
	p := newParticles(c, s.rows.IDs)
	tallies := engine.Temporary[struct{ hits, marked int32 }](c, n-noParticle) // Noise has the first row.
	for _, row := range sizedBy {
		tallies[row-noParticle].hits++
	}
	for hit, isMarked := range mem.AsBytes(in.target) {
		tallies[s.owners[hit]-noParticle].marked |= int32(isMarked)
	}
	for row, id := range p.ID {
		if p.Listed[row] = -1; in.listed != nil {
			p.Listed[row] = in.listed.Find(id)
		}
		p.Hits[row] = tallies[row-noParticle].hits
		hasMarkedHit := tallies[row-noParticle].marked != 0 || in.target == nil
		isMarked := in.marked == nil || p.Listed[row] >= 0 && in.marked[p.Listed[row]]
		p.Target[row] = hasMarkedHit && isMarked && int(p.Hits[row]) >= options.MinParticleHits
	}
	owned := s.countOwned(c, n)
	for i, values := range in.variables {
		switch {
		case i < len(in.angles) && in.angles[i]:
			p.Variables = append(p.Variables, circularMeans(c, values, s.owners, owned))
		case len(values.wide) > 0:
			p.Variables = append(p.Variables, means(c, values.wide, s.owners, owned))
		default:
			p.Variables = append(p.Variables, means(c, values.narrow, s.owners, owned))
		}
	}
	return p
}

// ownedHits has the number of each particle's hits, and the first of them. Noise has a row before
// the others, which spares the loops over hits a branch that often goes wrong.
type ownedHits struct{ counts, firsts []int32 }

func (s census) countOwned(c *engine.Call, particles int) ownedHits {
	counts, firsts := engine.Temporary[int32](c, particles-noParticle), engine.Temporary[int32](c, particles-noParticle)
	for hit, row := range slices.Backward(s.owners) {
		counts[row-noParticle]++
		firsts[row-noParticle] = int32(hit)
	}
	return ownedHits{counts, firsts}
}

// means averages values over each particle's hits, and gives NaN for a particle that owns none.
// It sums the departures from the first value, so that a constant comes back exactly.
func means[Real float32 | float64](c *engine.Call, values []Real, owners []int32, owned ownedHits) []float64 {
	sums := engine.Temporary[struct{ first, departures float64 }](c, len(owned.counts))
	for row, hit := range owned.firsts {
		if owned.counts[row] > 0 {
			sums[row].first = float64(values[hit])
		}
	}
	for hit, row := range owners {
		sum, value := &sums[row-noParticle], float64(values[hit])
		// Equal infinities differ by NaN, and must count as no departure.
		if departure := value - sum.first; !math.IsNaN(departure) || value != sum.first {
			sum.departures += departure
		}
	}
	result := engine.Make[float64](c, len(sums)+noParticle)
	for row := range result {
		result[row] = sums[row-noParticle].first + sums[row-noParticle].departures/float64(owned.counts[row-noParticle])
	}
	return result
}

// circularMeans is means for angles. Each value is first moved by whole turns to within half a turn
// of its particle's first hit. A mean lies between 0 and a turn, unless some value is negative.
func circularMeans(c *engine.Call, values reals, owners []int32, owned ownedHits) []float64 {
	turn, isSigned := 2*math.Pi, false
	for hit := range values.len() {
		if isSigned = isSigned || values.at(hit) < 0; math.Abs(values.at(hit)) > 2*math.Pi+1e-5 {
			turn = 360
		}
	}
	unwrapped := engine.Temporary[float64](c, values.len())
	for hit, row := range owners {
		value, first := values.at(hit), values.at(int(owned.firsts[row-noParticle]))
		unwrapped[hit] = value - turn*math.Round((value-first)/turn)
	}
	result := means(c, unwrapped, owners, owned)
	for row, mean := range result {
		if isSigned {
			result[row] = math.Remainder(mean, turn)
		} else {
			result[row] = mean - turn*math.Floor(mean/turn)
		}
	}
	return result
}
