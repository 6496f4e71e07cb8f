package matching

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

// noise is the row of a hit that has no particle.
const noise = -1

// listParticles returns the particles before any matching, and each hit's row among them.
func listParticles(c *engine.Call, in input, minHits int) (Particles, []int32) {
	const usualHitsOfParticle = 10
	owners := engine.Temporary[int32](c, len(in.particleID))
	rows := newNumbering(c, len(owners)/usualHitsOfParticle)
	for hit, id := range in.particleID {
		if c.Interrupted(hit) {
			return Particles{}, nil
		}
		if id == 0 {
			owners[hit] = noise
			continue
		}
		owners[hit], _ = rows.add(id)
	}

	n := len(rows.ids)
	particles := Particles{
		ID: rows.ids, Hits: engine.Make[int32](c, n), Target: engine.Make[bool](c, n), Tracks: engine.Make[int32](c, n),
	}
	firstHits := engine.Temporary[int32](c, n)
	for hit, row := range owners {
		if row != noise {
			if particles.Hits[row]++; particles.Hits[row] == 1 {
				firstHits[row] = int32(hit)
			}
			particles.Target[row] = particles.Target[row] || len(in.target) == 0 || in.target[hit]
		}
	}
	for row, hits := range particles.Hits {
		particles.Target[row] = particles.Target[row] && int(hits) >= minHits
	}
	for _, values := range in.variables {
		particles.Variables = append(particles.Variables, means(c, values, owners, firstHits, particles.Hits))
	}
	return particles, owners
}

// means sums departures from each particle's first value, so that a constant comes back exactly.
func means(c *engine.Call, values reals, owners, firstHits, counts []int32) []float64 {
	result, departures := engine.Make[float64](c, len(counts)), engine.Temporary[float64](c, len(counts))
	for row, hit := range firstHits {
		result[row] = values.at(int(hit))
	}
	for hit, row := range owners {
		if row != noise && values.at(hit) != result[row] {
			departures[row] += values.at(hit) - result[row]
		}
	}
	for row, count := range counts {
		result[row] += departures[row] / float64(count)
	}
	return result
}
