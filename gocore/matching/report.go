package matching

// Report is the result of Evaluate, on the host.
type Report struct {
	Counts     Counts
	ByParticle Particles
	ByTrack    Tracks
}

// Counts are what the rates are made of. A rate over nothing is NaN.
type Counts struct {
	// Targets counts the particles that ought to be found, and Reconstructed those that were.
	Targets, Reconstructed int
	// Tracks counts the tracks with MinHits hits, and Matched those that match any particle.
	Tracks, Matched int
	// Duplicates counts the tracks that reconstruct a target, beyond the first for each.
	Duplicates int
	// ScoredWeight is the part of TotalWeight that the TrackML score credits.
	ScoredWeight, TotalWeight float64
}

// Add returns the counts of two sets of events together.
func (c Counts) Add(other Counts) Counts {
	return Counts{
		c.Targets + other.Targets, c.Reconstructed + other.Reconstructed,
		c.Tracks + other.Tracks, c.Matched + other.Matched, c.Duplicates + other.Duplicates,
		c.ScoredWeight + other.ScoredWeight, c.TotalWeight + other.TotalWeight,
	}
}

// Efficiency is the share of targets that were reconstructed.
func (c Counts) Efficiency() float64 { return float64(c.Reconstructed) / float64(c.Targets) }

// FakeRate is the share of tracks that match no particle.
func (c Counts) FakeRate() float64 { return float64(c.Tracks-c.Matched) / float64(c.Tracks) }

// DuplicateRate is the number of duplicates for each reconstructed target.
func (c Counts) DuplicateRate() float64 { return float64(c.Duplicates) / float64(c.Reconstructed) }

// TrackMLScore is the share of all weight that lies on a track's majority particle, in tracks of
// any length that match both ways at one half.
func (c Counts) TrackMLScore() float64 { return c.ScoredWeight / c.TotalWeight }

// Particles has a row for each particle, in the order of their first hits.
type Particles struct {
	// ID holds the bits of a uint64 if that is what was given.
	ID     []int64
	Hits   []int32
	Target []bool
	// Tracks counts the tracks that reconstruct the particle.
	Tracks []int32
	// Variables holds the mean of each of the truth's Variables.
	Variables [][]float64
}

// Tracks has a row for each track with MinHits hits.
type Tracks struct {
	// Position is the track's place in the input.
	Position []int32
	Hits     []int32
	// Particle is the row of the particle with most hits on the track, or -1 if all are noise.
	// Of several, it is the one that comes first along the track.
	Particle []int32
	// CommonHits counts that particle's hits on the track.
	CommonHits []int32
	Matched    []bool
}
