// Package matching compares tracks with the particles that made their hits.
//
// For a track and a particle, purity is their common hits over the track's hits, and completeness
// is their common hits over the particle's. The Style says which ratios must pass for the track to
// be matched, and for the particle to be reconstructed. The Counting says whose books are kept:
// ours, ACTS's or acorn's. One pass over each track's hits finds all of its ratios.
package matching

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// Truth describes the hits and their particles. Only ParticleID is required. Each array has an
// entry for each hit.
type Truth struct {
	// ParticleID holds integers.
	ParticleID array.Array
	// Target holds booleans. A particle is a target only if one of its hits is marked.
	Target array.Array
	// Weight holds each hit's share of the TrackML score.
	Weight array.Array
	// HitIDs says that the tracks hold these ids in place of positions.
	HitIDs array.Array
	// Variables are averaged over each particle's hits.
	Variables []Variable
	// Noise is the ParticleID of a hit that has no particle. Give -1 for the largest uint64.
	Noise int64
	// Particles optionally lists the simulated particles.
	Particles ParticleList
	// Measurements is read only by CountACTS.
	Measurements Measurements
}

// ParticleList has an entry for each simulated particle, with hits or without.
type ParticleList struct {
	// ID holds distinct integers.
	ID array.Array
	// Target optionally holds booleans. A particle is then a target only if it is listed and marked.
	Target array.Array
}

// Measurements gives the truth as ACTS holds it: a hit consists of one or two measurements, and a
// measurement may come from several particles. If it is zero, each hit is one measurement.
type Measurements struct {
	// First holds the id of each hit's measurement. If it is absent, the ids are the hits' positions.
	// Hits that have the same measurement count once on a track.
	First array.Array
	// Second optionally holds the id of each hit's other measurement, or -1 if it has none.
	Second array.Array
	// ID and ParticleID have an entry for each time that a particle contributed to a measurement.
	// They include the measurements that are part of no hit.
	ID, ParticleID array.Array
}

// Variable is a named quantity, such as the transverse momentum of each hit's particle.
type Variable struct {
	Name   string
	Values array.Array
}

// Evaluate matches tracks to particles. A hit that a track lists twice counts once, except under
// CountACTS.
//
// It runs on the CPU, and downloads input that is on a GPU.
func Evaluate(ctx context.Context, dev *device.Device, tracks track.Tracks, truth Truth, options Options) (Report, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Report, error) {
		options, err := options.checked()
		c.Fail(err)
		in := prepare(c, tracks, truth)
		if err := c.Err(); err != nil {
			return Report{}, err
		}
		var report Report
		switch options.Counting {
		case CountACTS:
			report = countAsACTS(c, in, truth.Measurements, options)
		case CountAcorn:
			report = countAsAcorn(c, in, options)
		default:
			return match(c, in, options), nil
		}
		report.Counts.Counting = options.Counting
		if in.weight.len() > 0 {
			// The TrackML score has one definition, whoever counts the rest.
			plain := match(c, in, DefaultOptions()).Counts
			report.Counts.ScoredWeight, report.Counts.TotalWeight = plain.ScoredWeight, plain.TotalWeight
		}
		return report, nil
	})
}
