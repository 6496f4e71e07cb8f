package matching

import (
	"math"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// Report is the result of Evaluate, on the host.
type Report struct {
	Counts     Counts
	ByParticle Particles
	ByTrack    Tracks
}

// Counts holds the counts from which the rates are worked out. A rate whose denominator is 0 is NaN.
type Counts struct {
	// Targets counts the particles that ought to be found, and Reconstructed those that were.
	Targets, Reconstructed int
	// Tracks counts the tracks with at least MinHits hits, and Matched those that match any particle.
	Tracks, Matched int
	// Duplicates counts the tracks that reconstruct a target, beyond the first for each. ACTS counts
	// those of other particles too.
	Duplicates int
	// ScoredWeight is the part of TotalWeight that the TrackML score credits.
	ScoredWeight, TotalWeight float64
	// Counting says whose conventions were used, which also decides how the rates are defined.
	Counting Counting
	// ACTS is zero under any other Counting.
	ACTS ACTSCounts
}

// ACTSCounts are the further counts that ACTS keeps.
type ACTSCounts struct {
	// UnknownTracks have no listed particle as their majority. They are neither matched nor fake.
	UnknownTracks int
	// TargetTracks counts the tracks that match a target, with their duplicates.
	TargetTracks int
	// FakeTargets counts the targets that are the majority of a fake track.
	FakeTargets int
	// DuplicatedTargets counts the targets that several tracks match.
	DuplicatedTargets int
}

// mixedCounting marks a sum of counts that were kept in different ways.
const mixedCounting Counting = "mixed"

// Add returns the counts of two sets of events together. If they were counted in different ways,
// the sum's efficiency, fake rate and duplicate rate are NaN. The zero Counts adds to any.
func (c Counts) Add(other Counts) Counts {
	counting := c.Counting
	if c == (Counts{}) {
		counting = other.Counting
	} else if other != (Counts{}) && other.Counting != counting {
		counting = mixedCounting
	}
	a, b := c.ACTS, other.ACTS
	return Counts{
		c.Targets + other.Targets, c.Reconstructed + other.Reconstructed,
		c.Tracks + other.Tracks, c.Matched + other.Matched, c.Duplicates + other.Duplicates,
		c.ScoredWeight + other.ScoredWeight, c.TotalWeight + other.TotalWeight,
		counting,
		ACTSCounts{
			a.UnknownTracks + b.UnknownTracks, a.TargetTracks + b.TargetTracks,
			a.FakeTargets + b.FakeTargets, a.DuplicatedTargets + b.DuplicatedTargets,
		},
	}
}

func (c Counts) rate(part, whole int) float64 {
	if c.Counting == mixedCounting {
		return math.NaN()
	}
	return float64(part) / float64(whole)
}

// Efficiency is the share of targets that were reconstructed.
func (c Counts) Efficiency() float64 { return c.rate(c.Reconstructed, c.Targets) }

// FakeRate is the share of tracks that match no particle.
func (c Counts) FakeRate() float64 { return c.rate(c.Tracks-c.Matched-c.ACTS.UnknownTracks, c.Tracks) }

// DuplicateRate is the number of duplicates for each reconstructed target, or for each track under
// CountACTS.
func (c Counts) DuplicateRate() float64 {
	if c.Counting == CountACTS {
		return c.rate(c.Duplicates, c.Tracks)
	}
	return c.rate(c.Duplicates, c.Reconstructed)
}

// TrackMLScore is the score of the TrackML challenge. A track of any length counts if its purity and
// its completeness are both above one half. The score is the share of all weight that lies on the
// hits that such tracks have in common with their particles.
func (c Counts) TrackMLScore() float64 { return c.ScoredWeight / c.TotalWeight }

// Particles has a row for each particle, in the order of their first hits. Listed particles without
// hits follow, if there is no minimum of hits for a target.
type Particles struct {
	// ID holds the bits of a uint64 if that is what was given.
	ID     []int64
	Hits   []int32
	Target []bool
	// Tracks counts the tracks that reconstruct the particle.
	Tracks []int32
	// Variables holds the mean of each of the truth's Variables.
	Variables [][]float64
	// Listed is the particle's row in the truth's ParticleList, or -1.
	Listed []int32
}

func newParticles(c *engine.Call, ids []int64) Particles {
	column := func() []int32 { return engine.Make[int32](c, len(ids)) }
	return Particles{ID: ids, Hits: column(), Target: engine.Make[bool](c, len(ids)), Tracks: column(), Listed: column()}
}

// Tracks has a row for each track with at least MinHits hits.
type Tracks struct {
	// Position is the track's index in the input. It is -1 for acorn's track of leftover hits.
	Position []int32
	Hits     []int32
	// Particle is the row of the particle with most hits on the track, or -1 if all are noise.
	// Of several, it is the one that comes first along the track, or last under CountACTS.
	Particle []int32
	// CommonHits counts that particle's hits on the track.
	CommonHits []int32
	Matched    []bool
}

func roomForTracks(c *engine.Call, tracks int) Tracks {
	column := func() []int32 { return engine.Make[int32](c, tracks)[:0] }
	return Tracks{column(), column(), column(), column(), engine.Make[bool](c, tracks)[:0]}
}

func (t *Tracks) add(position int, hits, particle, common int32, matched bool) {
	t.Position, t.Hits = append(t.Position, int32(position)), append(t.Hits, hits)
	t.Particle, t.CommonHits = append(t.Particle, particle), append(t.CommonHits, common)
	t.Matched = append(t.Matched, matched)
}

func count(particles Particles, tracks Tracks) Counts {
	counts := Counts{Tracks: len(tracks.Matched)}
	for _, matched := range tracks.Matched {
		counts.Matched += engine.One(matched)
	}
	for row, found := range particles.Tracks {
		if particles.Target[row] {
			counts.Targets++
			counts.Reconstructed += min(int(found), 1)
			counts.Duplicates += max(int(found)-1, 0)
		}
	}
	return counts
}
