package matching

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

// overlap is what one track has in common with each particle. Its memory serves every track.
type overlap struct {
	hits      []int32 // the track's, each once
	particles []int32 // those that have a hit on it
	common    []int32 // by particle
	listed    []bool  // by hit
}

func newOverlap(c *engine.Call, hits, particles int) overlap {
	return overlap{common: engine.Temporary[int32](c, particles), listed: engine.Temporary[bool](c, hits)}
}

func (o *overlap) clear() {
	for _, hit := range o.hits {
		o.listed[hit] = false
	}
	for _, particle := range o.particles {
		o.common[particle] = 0
	}
	o.hits, o.particles = o.hits[:0], o.particles[:0]
}

func (o *overlap) vote(particle int32) {
	if o.common[particle]++; o.common[particle] == 1 {
		o.particles = append(o.particles, particle)
	}
}

func (o *overlap) measure(entries, owners []int32) {
	o.clear()
	for _, hit := range entries {
		if o.listed[hit] {
			continue
		}
		o.listed[hit], o.hits = true, append(o.hits, hit)
		if particle := owners[hit]; particle != noParticle {
			o.vote(particle)
		}
	}
}

// majority returns the particle with most votes. Of several, it is the one that got a vote first.
func (o *overlap) majority() (particle, common int32) {
	particle = noParticle
	for _, other := range o.particles {
		if o.common[other] > common {
			particle, common = other, o.common[other]
		}
	}
	return particle, common
}

// match judges every pair of a track and a particle that have a hit in common.
func match(c *engine.Call, in input, options Options) Report {
	census := takeCensus(c, in)
	particles, owners := census.particles(c, in, census.owners, options), census.owners
	if c.Err() != nil {
		return Report{}
	}
	tracks := len(in.offsets) - 1
	rows, o := roomForTracks(c, tracks), newOverlap(c, len(owners), len(particles.ID))
	scored := engine.Temporary[uint8](c, len(owners)) // 1 or 0, so that summing needs no branch
	for t := range tracks {
		if c.Interrupted(t) {
			break
		}
		o.measure(in.entries(t), owners)
		size := int32(len(o.hits))
		leader, common := o.majority()
		if common > size/2 && common > particles.Hits[leader]/2 {
			for _, hit := range o.hits {
				if owners[hit] == leader {
					scored[hit] = 1
				}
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
		rows.add(t, size, leader, common, matched)
	}
	counts := count(particles, rows)
	for hit := range in.weight.len() {
		weight := in.weight.at(hit)
		counts.TotalWeight += weight
		counts.ScoredWeight += weight * float64(scored[hit])
	}
	return Report{counts, particles, rows}
}
