package matching

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// noise is the row of a hit that has no particle.
const noise = -1

// census numbers the particles of an event. Those that own a hit come first.
type census struct {
	rows   *prim.Numbering
	owners []int32 // each hit's row, or noise
}

func takeCensus(c *engine.Call, in input) census {
	const usualHitsOfParticle = 10
	s := census{prim.NewNumbering(c, len(in.particleID)/usualHitsOfParticle), engine.Temporary[int32](c, len(in.particleID))}
	for hit, id := range in.particleID {
		if c.Interrupted(hit) {
			break
		}
		if s.owners[hit] = noise; id != in.noise || in.noiseIsParticle {
			s.owners[hit], _ = s.rows.Add(id)
		}
	}
	return s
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
	tallies := engine.Temporary[struct{ hits, marked int32 }](c, n-noise) // Noise has the first row.
	for _, row := range sizedBy {
		tallies[row-noise].hits++
	}
	for hit, isMarked := range mem.AsBytes(in.target) {
		tallies[s.owners[hit]-noise].marked |= int32(isMarked)
	}
	for row, id := range p.ID {
		if p.Listed[row] = -1; in.listed != nil {
			p.Listed[row] = in.listed.Find(id)
		}
		p.Hits[row] = tallies[row-noise].hits
		hasMarkedHit := tallies[row-noise].marked != 0 || in.target == nil
		isMarked := in.marked == nil || p.Listed[row] >= 0 && in.marked[p.Listed[row]]
		p.Target[row] = hasMarkedHit && isMarked && int(p.Hits[row]) >= options.MinParticleHits
	}
	owned := s.countOwned(c, n)
	for _, values := range in.variables {
		if len(values.wide) > 0 {
			p.Variables = append(p.Variables, means(c, values.wide, s.owners, owned))
		} else {
			p.Variables = append(p.Variables, means(c, values.narrow, s.owners, owned))
		}
	}
	return p
}

// ownedHits has the number of each particle's hits, and the first of them. Noise has a row before
// the others, which spares the loops over hits a branch that often goes wrong.
type ownedHits struct{ counts, firsts []int32 }

func (s census) countOwned(c *engine.Call, particles int) ownedHits {
	counts, firsts := engine.Temporary[int32](c, particles-noise), engine.Temporary[int32](c, particles-noise)
	for hit, row := range slices.Backward(s.owners) {
		counts[row-noise]++
		firsts[row-noise] = int32(hit)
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
		sum, value := &sums[row-noise], float64(values[hit])
		// Equal infinities differ by NaN, and must count as no departure.
		if departure := value - sum.first; !math.IsNaN(departure) || value != sum.first {
			sum.departures += departure
		}
	}
	result := engine.Make[float64](c, len(sums)+noise)
	for row := range result {
		result[row] = sums[row-noise].first + sums[row-noise].departures/float64(owned.counts[row-noise])
	}
	return result
}
