// Package matching compares tracks with the particles that made their hits.
//
// For a track and a particle, purity is their common hits over the track's hits, and completeness
// is their common hits over the particle's. A ratio passes if it is at least the given fraction and
// above one half. The Style says which ratios must pass for the track to be matched, and for the
// particle to be reconstructed. One pass over each track's hits finds all of its ratios.
package matching

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// Style is a rule for matching tracks and particles.
type Style string

const (
	// ATLAS asks only for purity.
	ATLAS Style = "atlas"
	// OneWay asks a track for purity, and a particle for completeness.
	OneWay Style = "one_way"
	// TwoWay asks both for both.
	TwoWay Style = "two_way"
)

// Truth describes hits, with one entry for each in every array. Only ParticleID is required.
type Truth struct {
	// ParticleID holds integers, with 0 for noise.
	ParticleID array.Array
	// Target holds booleans. A particle is a target only if one of its hits is marked.
	Target array.Array
	// Weight holds each hit's share of the TrackML score.
	Weight array.Array
	// HitIDs says that the tracks hold these ids in place of positions.
	HitIDs array.Array
	// Variables are averaged over each particle's hits.
	Variables []Variable
}

// Variable is a named quantity, such as the transverse momentum of each hit's particle.
type Variable struct {
	Name   string
	Values array.Array
}

// Options are the settings of Evaluate. Start from DefaultOptions.
type Options struct {
	Style Style
	// Fraction is the least ratio that passes, between 0 and 1.
	Fraction float64
	// MinHits is the size of the smallest track that counts, and of the smallest target.
	MinHits int
}

// DefaultOptions returns two-way matching at one half.
func DefaultOptions() Options { return Options{Style: TwoWay, Fraction: 0.5, MinHits: 3} }

func (o Options) check() error {
	switch {
	case o.Style != ATLAS && o.Style != OneWay && o.Style != TwoWay:
		return fault.Value("matching is %q, but must be %q, %q or %q", o.Style, ATLAS, OneWay, TwoWay)
	case !(o.Fraction >= 0 && o.Fraction <= 1):
		return fault.Value("fraction is %v, but must be between 0 and 1", o.Fraction)
	case o.MinHits < 1:
		return fault.Value("min_hits is %d, but must be at least 1", o.MinHits)
	}
	return nil
}

// judge says whether a pair with the given numbers of hits matches the track, and whether it
// reconstructs the particle.
func (o Options) judge(common, ofTrack, ofParticle int32) (matches, reconstructs bool) {
	passes := func(all int32) bool { return common > all/2 && float64(common)/float64(all) >= o.Fraction }
	pure, complete := passes(ofTrack), passes(ofParticle)
	switch o.Style {
	case ATLAS:
		return pure, pure
	case OneWay:
		return pure, complete
	default:
		return pure && complete, pure && complete
	}
}

// Evaluate matches tracks to particles. A hit that a track lists twice counts once.
//
// It runs on the CPU, and downloads input that is on a GPU.
func Evaluate(ctx context.Context, dev *device.Device, tracks track.Tracks, truth Truth, options Options) (Report, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Report, error) {
		c.Fail(options.check())
		in := prepare(c, tracks, truth)
		particles, owners := listParticles(c, in, options.MinHits)
		if err := c.Err(); err != nil {
			return Report{}, err
		}
		return match(c, in, particles, owners, options), nil
	})
}
