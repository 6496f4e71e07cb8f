// Package matching compares tracks with the simulated particles that made their hits, and works out
// the efficiency, the fake rate and the duplicate rate.
//
// Take a track and a particle that have some hits in common. The purity is the share of the track's
// hits that are common. The completeness is the share of the particle's hits that are common. The
// Style says which of these ratios must be high enough for the track to count as matched, and for
// the particle to count as reconstructed.
//
// Tools differ in details, such as whether noise counts as a particle. The Counting selects whose
// conventions are used: trackgraph's own, ACTS's or acorn's.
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
	// HitIDs holds the id of each hit. Tracks are then matched by id, as Tracks.MatchesByID says.
	HitIDs array.Array
	// Variables are averaged over each particle's hits.
	Variables []Variable
	// X, Y and Z optionally hold the hits' coordinates. The pseudorapidity of each hit, as seen from
	// the origin, is then added as a last variable.
	X, Y, Z array.Array
	// Noise is the ParticleID of a hit that has no particle. The id -1 always means that too, and so
	// does the largest uint64, which has the same bits.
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
	// ID holds distinct integers. If it is absent and Target is present, the list consists of the
	// particles that have hits, in ascending order of their ids.
	ID array.Array
	// Target optionally holds booleans. A particle is then a target only if it is listed and marked.
	Target array.Array
}

// Measurements gives the truth as ACTS holds it: a hit consists of one or two measurements, and a
// measurement may come from several particles. If it is zero, each hit is one measurement.
type Measurements struct {
	// First holds the id of each hit's measurement. If it is absent, the ids are the hits' indices.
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
// Every Counting runs on a GPU. The CPU does the work instead if the tracks hold ids, if a track has
// over 512 hits, if a variable is an angle, or if a float64 variable varies within a particle.
func Evaluate(ctx context.Context, dev *device.Device, tracks track.Tracks, truth Truth, options Options) (Report, error) {
	judged, err := Judge(ctx, dev, tracks, truth, options)
	if err != nil {
		return Report{}, err
	}
	defer judged.Close()
	return judged.Report(ctx, dev)
}

// Judgement is a Report whose tables have not been downloaded yet. If they were made on a GPU, they
// stay there until Report is called.
type Judgement struct {
	onHost Report // On a GPU it holds only the counts.
	onGPU  packedTables
}

// Judge does the same work as Evaluate, but does not download the tables. That is faster for a caller
// who only needs the counts.
func Judge(ctx context.Context, dev *device.Device, tracks track.Tracks, truth Truth, options Options) (*Judgement, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*Judgement, error) {
		options, err := options.checked()
		c.Fail(err)
		byID, err := tracks.MatchesByID(truth.HitIDs.Type() != array.Absent)
		if c.Fail(err); !byID {
			truth.HitIDs = array.Array{}
		}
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

// Counts returns the counts from which the rates are worked out.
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
		in.variables, in.listed, in.marked = nil, nil, nil
		plain := match(c, in, DefaultOptions()).Counts
		report.Counts.ScoredWeight, report.Counts.TotalWeight = plain.ScoredWeight, plain.TotalWeight
	}
	return report
}
