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
	// X, Y and Z optionally hold the hits' positions. Their pseudorapidity, as seen from the origin,
	// then follows the Variables as one more.
	X, Y, Z array.Array
	// Noise is the ParticleID of a hit that has no particle. So is -1, which has the same bits as the
	// largest uint64.
	Noise int64
	// NoiseIsDeclared says that a Noise of 0 is meant. Without it, ids of both 0 and -1 are refused,
	// because 0 may then be a particle.
	NoiseIsDeclared bool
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
	// IsAngle says that the values wrap around, as an azimuth does. A particle then gets their
	// circular mean. They are in radians, or in degrees if one is too large for radians.
	IsAngle bool
}

// Evaluate matches tracks to particles. A hit that a track lists twice counts once, except under
// CountACTS.
//
// A GPU serves the default counting, if the tracks hold row indices, no variable is an angle and no
// list of particles decides the targets. All else runs on the CPU, and downloads its input.
func Evaluate(ctx context.Context, dev *device.Device, tracks track.Tracks, truth Truth, options Options) (Report, error) {
	judged, err := Judge(ctx, dev, tracks, truth, options)
	if err != nil {
		return Report{}, err
	}
	defer judged.Close()
	return judged.Report(ctx, dev)
}

// Judgement is a Report whose tables stay where they were made, until they are asked for.
type Judgement struct {
	onHost Report // On a GPU it holds only the counts.
	onGPU  packedTables
}

// Judge is Evaluate for a caller who may need no more than the counts.
func Judge(ctx context.Context, dev *device.Device, tracks track.Tracks, truth Truth, options Options) (*Judgement, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*Judgement, error) {
		options, err := options.checked()
		c.Fail(err)
		if check(c, tracks, truth); c.Err() == nil && c.OnGPU() && suitsGPU(truth, options) {
			if judged := judgeOnGPU(c, tracks, truth, options); judged != nil {
				return judged, nil
			}
		}
		// Bad input comes here from the GPU too, because the CPU's form says what is wrong with it.
		c.FallBack()
		in := prepare(c, tracks, truth)
		if err := c.Err(); err != nil {
			return nil, err
		}
		return &Judgement{onHost: judgeOnCPU(c, in, truth.Measurements, options)}, nil
	})
}

// Counts returns what the rates are made of.
func (j *Judgement) Counts() Counts { return j.onHost.Counts }

// OnGPU reports whether Report has to download the tables.
func (j *Judgement) OnGPU() bool { return j.onGPU.block.Present() }

// Report returns the counts and the tables, on the host.
func (j *Judgement) Report(ctx context.Context, dev *device.Device) (Report, error) {
	if !j.OnGPU() {
		return j.onHost, nil
	}
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Report, error) {
		particles, tracks := j.onGPU.unpack(c)
		return Report{j.Counts(), particles, tracks}, nil
	})
}

// Close frees any GPU memory. It may be called more than once.
func (j *Judgement) Close() {
	if j != nil {
		j.onGPU.block.Close()
	}
}

func judgeOnCPU(c *engine.Call, in input, measurements Measurements, options Options) (report Report) {
	switch options.Counting {
	case CountACTS:
		report = countAsACTS(c, in, measurements, options)
	case CountAcorn:
		report = countAsAcorn(c, in, options)
	default:
		return match(c, in, options)
	}
	report.Counts.Counting = options.Counting
	if in.weight.len() > 0 {
		// The TrackML score has one definition, whoever counts the rest.
		plain := match(c, in, DefaultOptions()).Counts
		report.Counts.ScoredWeight, report.Counts.TotalWeight = plain.ScoredWeight, plain.TotalWeight
	}
	return report
}
