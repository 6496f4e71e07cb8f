package matching

import (
	"cmp"

	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Style is a rule for matching tracks and particles.
type Style string

const (
	// ATLAS requires only a high purity. ACTS calls this single matching.
	ATLAS Style = "atlas"
	// OneWay requires a high purity for a track to be matched, and a high completeness for a particle
	// to be reconstructed. ACTS has no such rule.
	OneWay Style = "one_way"
	// TwoWay requires both a high purity and a high completeness. ACTS calls this double matching.
	TwoWay Style = "two_way"
)

// Counting says whose conventions the counts and rates follow.
type Counting string

const (
	// CountTrackgraph is the zero Counting. A ratio must be above one half to pass. Noise does not
	// count as a particle, and the hits that are on no track do not count as a track.
	CountTrackgraph Counting = ""
	// CountACTS follows ACTS's performance writers. It counts measurements, with all their particles.
	// A track is judged by its majority particle alone, and a ratio of exactly one half can pass.
	CountACTS Counting = "acts"
	// CountAcorn follows acorn's tracking_efficiency. A hit belongs to the first track that lists it.
	// The hits on no track form one more track, and noise is one more particle.
	CountAcorn Counting = "acorn"
)

// NoMinimum is a value for MinParticleHits. With it, even a particle without hits can be a target.
const NoMinimum = -1

// Options are the settings of Evaluate. A field that is left out gets the default of the Counting.
type Options struct {
	Style Style
	// Fraction is the least ratio that passes, between 0 and 1.
	Fraction float64
	// MinHits is the size of the smallest track that counts. Only CountACTS allows 0.
	MinHits int
	// MinParticleHits is the size of the smallest target. By default it is MinHits.
	MinParticleHits int
	Counting        Counting
	// KeepZeros makes a zero a value like any other. Otherwise a zero field gets its default.
	KeepZeros bool
}

// DefaultOptions returns two-way matching at one half.
func DefaultOptions() Options {
	return Options{Style: TwoWay, Fraction: 0.5, MinHits: 3, KeepZeros: true}
}

// Options returns the default options for this way of counting. ACTS's has no minimum of hits.
func (counting Counting) Options() Options {
	options := DefaultOptions()
	if options.Counting = counting; counting == CountACTS {
		options.MinHits = 0
	}
	return options
}

func (o Options) checked() (Options, error) {
	o = defaults.Fill(o, o.Counting.Options())
	leastMinHits := min(1, o.Counting.Options().MinHits)
	switch {
	case o.Counting != CountTrackgraph && o.Counting != CountACTS && o.Counting != CountAcorn:
		return o, fault.Value("{Counting} is %q, but must be %q, %q or the default", o.Counting, CountACTS, CountAcorn)
	case o.Style != ATLAS && o.Style != OneWay && o.Style != TwoWay:
		return o, fault.Value("{Style} is %q, but must be %q, %q or %q", o.Style, ATLAS, OneWay, TwoWay)
	case o.Style == OneWay && o.Counting == CountACTS:
		return o, fault.Value("ACTS has no %q matching; use %q for its double matching, or %q for its single matching", OneWay, TwoWay, ATLAS)
	case !(o.Fraction >= 0 && o.Fraction <= 1):
		return o, fault.Value("{Fraction} is %v, but must be between 0 and 1", o.Fraction)
	case o.MinHits < leastMinHits:
		return o, fault.Value("{MinHits} is %d, but must be at least %d", o.MinHits, leastMinHits)
	case o.MinParticleHits < NoMinimum:
		return o, fault.Value("{MinParticleHits} is %d, but must be a number of hits", o.MinParticleHits)
	}
	o.MinParticleHits = cmp.Or(o.MinParticleHits, o.MinHits)
	if o.Counting == CountAcorn && o.Fraction == 0.5 {
		o.Fraction += 1e-6 // acorn does this, so that exactly one half is not enough.
	}
	return o, nil
}

// passes says whether so many common hits are enough, out of all those of a track or a particle.
func (o *Options) passes(common, all int32) bool {
	if o.Counting == CountTrackgraph && common <= all/2 {
		return false
	}
	return float64(common)/float64(all) >= o.Fraction
}

// judge says whether a pair with the given numbers of hits matches the track, and whether it
// reconstructs the particle.
func (o *Options) judge(common, ofTrack, ofParticle int32) (matches, reconstructs bool) {
	pure, complete := o.passes(common, ofTrack), o.passes(common, ofParticle)
	switch o.Style {
	case ATLAS:
		return pure, pure
	case OneWay:
		return pure, complete
	default:
		return pure && complete, pure && complete
	}
}
