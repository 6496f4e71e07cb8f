package matching

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

// noise is the row of a hit that has no particle.
const noise = -1

// listParticles returns the particles before any matching, and each hit's row among them.
func listParticles(c *engine.Call, in input, minHits int) (Particles, []int32) {
	const usualHitsOfParticle = 10
	var firstHits []int32
	owners := engine.Temporary[int32](c, len(in.particleID))
	rows := newNumbering(len(owners) / usualHitsOfParticle)
	for hit, id := range in.particleID {
		if c.Interrupted(hit) {
			return Particles{}, nil
		}
		if id == 0 {
			owners[hit] = noise
			continue
		}
		row, isNew := rows.add(id)
		if isNew {
			firstHits = append(firstHits, int32(hit))
		}
		owners[hit] = row
	}

	n := len(rows.ids)
	particles := Particles{ID: rows.ids, Hits: make([]int32, n), Target: make([]bool, n), Tracks: make([]int32, n)}
	for hit, row := range owners {
		if row != noise {
			particles.Hits[row]++
			particles.Target[row] = particles.Target[row] || len(in.target) == 0 || in.target[hit]
		}
	}
	for row, hits := range particles.Hits {
		particles.Target[row] = particles.Target[row] && int(hits) >= minHits
	}
	for _, values := range in.variables {
		particles.Variables = append(particles.Variables, means(values, owners, firstHits, particles.Hits))
	}
	return particles, owners
}

// means sums departures from each particle's first value, so that a constant comes back exactly.
func means(values reals, owners, firstHits, counts []int32) []float64 {
	result, departures := make([]float64, len(counts)), make([]float64, len(counts))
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
