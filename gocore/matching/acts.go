package matching

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// tracksFetchedTogether is a number of tracks whose measurements fit the fastest cache.
const tracksFetchedTogether = 16

// countAsACTS judges each track by its majority particle alone.
func countAsACTS(c *engine.Call, in input, given Measurements, options Options) Report {
	census := takeCensus(c, in)
	measured := measurementsOf(c, in, census, given)
	particles := census.particles(c, in, measured.makers, options)
	if c.Err() != nil {
		return Report{}
	}
	isKnown := func(row int32) bool { return row != noParticle && (in.listed == nil || particles.Listed[row] >= 0) }

	var extra ACTSCounts
	tracks := len(in.offsets) - 1
	rows, o := roomForTracks(c, tracks), newOverlap(c, 0, len(particles.ID))
	leadsFake := engine.Temporary[bool](c, len(particles.ID))
	var onTrack []int32
	for t := 0; t < tracks && !c.Interrupted(t); t++ {
		if t%tracksFetchedTogether == 0 {
			measured.prefetch(in.hits[in.offsets[t]:in.offsets[min(t+tracksFetchedTogether, tracks)]])
		}
		if onTrack = measured.along(onTrack[:0], in.entries(t)); len(onTrack) < options.MinHits {
			continue
		}
		// ACTS reads a track from the outside in, which decides between equal particles.
		o.clear()
		for _, measurement := range slices.Backward(onTrack) {
			for _, particle := range measured.makersOf(measurement) {
				o.vote(particle)
			}
		}
		leader, common := o.majority()
		matched := false
		if !isKnown(leader) {
			extra.UnknownTracks++
		} else if matched, _ = options.judge(common, int32(len(onTrack)), particles.Hits[leader]); matched {
			particles.Tracks[leader]++
		} else {
			leadsFake[leader] = true
		}
		rows.add(t, int32(len(onTrack)), leader, common, matched)
	}

	duplicates := 0
	for row, found := range particles.Tracks {
		duplicates += max(int(found)-1, 0)
		if particles.Target[row] = particles.Target[row] && isKnown(int32(row)); particles.Target[row] {
			extra.TargetTracks += int(found)
			extra.FakeTargets += engine.One(leadsFake[row])
			extra.DuplicatedTargets += engine.One(found > 1)
		}
	}
	counts := count(particles, rows)
	counts.Duplicates, counts.ACTS = duplicates, extra
	return Report{counts, particles, rows}
}
