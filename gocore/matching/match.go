package matching

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

// overlap is what one track has in common with each particle. Its memory serves every track.
type overlap struct {
	hits      []int32 // the track's, each once
	particles []int32 // those that have a hit on it
	common    []int32 // by particle
	listed    []bool  // by hit
}

func (o *overlap) measure(entries, owners []int32) {
	for _, hit := range o.hits {
		o.listed[hit] = false
	}
	for _, particle := range o.particles {
		o.common[particle] = 0
	}
	o.hits, o.particles = o.hits[:0], o.particles[:0]
	for _, hit := range entries {
		if o.listed[hit] {
			continue
		}
		o.listed[hit], o.hits = true, append(o.hits, hit)
		if particle := owners[hit]; particle != noise {
			if o.common[particle]++; o.common[particle] == 1 {
				o.particles = append(o.particles, particle)
			}
		}
	}
}

func (o *overlap) majority() (particle, common int32) {
	particle = noise
	for _, other := range o.particles {
		if o.common[other] > common {
			particle, common = other, o.common[other]
		}
	}
	return particle, common
}

func match(c *engine.Call, in input, particles Particles, owners []int32, options Options) Report {
	tracks := len(in.offsets) - 1
	column := func() []int32 { return engine.Make[int32](c, tracks)[:0] }
	rows := Tracks{column(), column(), column(), column(), engine.Make[bool](c, tracks)[:0]}
	o := overlap{common: engine.Temporary[int32](c, len(particles.ID)), listed: engine.Temporary[bool](c, len(owners))}
	scored := engine.Temporary[bool](c, len(owners))
	for t := range tracks {
		if c.Interrupted(t) {
			break
		}
		o.measure(in.hits[in.offsets[t]:in.offsets[t+1]], owners)
		size := int32(len(o.hits))
		leader, common := o.majority()
		if common > size/2 && common > particles.Hits[leader]/2 {
			for _, hit := range o.hits {
				scored[hit] = scored[hit] || owners[hit] == leader
			}
		}
		if int(size) < options.MinHits {
			continue
		}
		// One way, a track can reconstruct particles besides its majority.
		matched := false
		for _, particle := range o.particles {
			matches, reconstructs := options.judge(o.common[particle], size, particles.Hits[particle])
			matched = matched || matches
			if reconstructs {
				particles.Tracks[particle]++
			}
		}
		rows.Position, rows.Hits = append(rows.Position, int32(t)), append(rows.Hits, size)
		rows.Particle, rows.CommonHits = append(rows.Particle, leader), append(rows.CommonHits, common)
		rows.Matched = append(rows.Matched, matched)
	}
	return Report{count(particles, rows, in.weight, scored), particles, rows}
}

func count(particles Particles, tracks Tracks, weights reals, scored []bool) Counts {
	counts := Counts{Tracks: len(tracks.Matched)}
	for _, matched := range tracks.Matched {
		if matched {
			counts.Matched++
		}
	}
	for row, found := range particles.Tracks {
		if particles.Target[row] {
			counts.Targets++
			counts.Reconstructed += min(int(found), 1)
			counts.Duplicates += max(int(found)-1, 0)
		}
	}
	for hit := range weights.len() {
		weight := weights.at(hit)
		counts.TotalWeight += weight
		if scored[hit] {
			counts.ScoredWeight += weight
		}
	}
	return counts
}
