package pybind

import (
	"context"
	"errors"

	"github.com/trackgraph/trackgraph/gocore/ambiguity"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/simulate"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
)

// DWalk takes source, target, scores, radius and hit ids.
func DWalk(address int64, deviceName string, scoreCut, thMin, thAdd float64, minHits int64, metric string) string {
	return serveBuilder(address, deviceName, trackbuild.DWalk, dwalkOptions(scoreCut, thMin, thAdd, minHits, metric))
}

func dwalkOptions(scoreCut, thMin, thAdd float64, minHits int64, metric string) trackbuild.DWalkOptions {
	return trackbuild.DWalkOptions{
		ScoreCut: float32(scoreCut), ThMin: float32(thMin), ThAdd: float32(thAdd),
		MinHits: int(minHits), Metric: trackbuild.Metric(metric),
	}
}

// ComponentTracks takes the same arrays as DWalk.
func ComponentTracks(address int64, deviceName string, scoreCut float64, minHits int64) string {
	options := trackbuild.ComponentOptions{ScoreCut: float32(scoreCut), MinHits: int(minHits)}
	return serveBuilder(address, deviceName, trackbuild.Components, options)
}

// JunctionRemoval takes the same arrays as DWalk.
func JunctionRemoval(address int64, deviceName string, scoreCut float64, minHits int64) string {
	options := trackbuild.ComponentOptions{ScoreCut: float32(scoreCut), MinHits: int(minHits)}
	return serveBuilder(address, deviceName, trackbuild.JunctionRemoval, options)
}

type trackBuilder[Options any] func(context.Context, *device.Device, trackbuild.Event, Options) (track.Tracks, error)

func serveBuilder[Options any](address int64, deviceName string, build trackBuilder[Options], options Options) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		tracks, err := build(c.Context, c.Device, eventOf(c.In), options)
		returnTracks(c, tracks)
		return err
	})
}

const arraysOfEvent = 5

func eventOf(in []array.Array) trackbuild.Event {
	return trackbuild.Event{Source: in[0], Target: in[1], Scores: in[2], Radius: in[3], HitIDs: in[4]}
}

func returnTracks(c *frame.Call, tracks track.Tracks) {
	c.Return(tracks.Offsets, tracks.Hits, tracks.HitIDs, tracks.Labels)
	c.Report(tracks.Device)
}

// CheckTracks takes offsets and hits, and returns those that had to be converted or moved.
func CheckTracks(address int64, deviceName string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		tracks, err := track.FromOffsets(c.Context, c.Device, c.In[0], c.In[1])
		c.ReturnIfNew(tracks.Offsets, c.In[0])
		c.ReturnIfNew(tracks.Hits, c.In[1])
		c.Report(tracks.Device)
		return err
	})
}

// Resolve takes offsets, hits, hit ids, pvalue, chi2 and ndf.
func Resolve(address int64, deviceName string, minMeasurements, maxShared, maxIterations int64) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		options := resolveOptions(minMeasurements, maxShared, maxIterations)
		kept, err := ambiguity.Resolve(c.Context, c.Device, candidatesOf(c.In), options)
		returnResolution(c, kept)
		return err
	})
}

func resolveOptions(minMeasurements, maxShared, maxIterations int64) ambiguity.Options {
	return ambiguity.Options{
		MinMeasurements: int(minMeasurements), MaxShared: int(maxShared), MaxIterations: int(maxIterations),
	}
}

const arraysOfCandidates = 6

func candidatesOf(in []array.Array) ambiguity.Candidates {
	return ambiguity.Candidates{
		Tracks: track.Tracks{Offsets: in[0], Hits: in[1], HitIDs: in[2]},
		PValue: in[3], Chi2: in[4], NDF: in[5],
	}
}

func returnResolution(c *frame.Call, kept ambiguity.Result) {
	c.Return(kept.Accepted, kept.Mask, kept.Tracks.Offsets, kept.Tracks.Hits, kept.Tracks.HitIDs)
	c.Report(kept.Tracks.Device, kept.Converged)
}

// Simulate returns an event's columns, with both rows of the edge index in one array.
func Simulate(address int64, deviceName string, seed, particles int64, noise, falseEdges, candidates float64) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		e, err := simulate.Run(c.Context, simulate.Options{
			Seed: uint64(seed), Particles: int(particles), Noise: noise, FalseEdges: falseEdges, Candidates: candidates,
		})
		if err != nil {
			return err
		}
		const bytesOfJoinedEdge = 20 // with what append leaves spare
		if err := device.CheckHostMemory(bytesOfJoinedEdge * len(e.Edges.Source)); err != nil {
			return err
		}
		return errors.Join(
			frame.Clone(c, e.Hits.X), frame.Clone(c, e.Hits.Y), frame.Clone(c, e.Hits.Z),
			frame.Clone(c, e.Hits.Radius), frame.Clone(c, e.Hits.Layer),
			frame.Clone(c, e.Hits.ParticleID), frame.Clone(c, e.Hits.PT), frame.Clone(c, e.Hits.Eta),
			frame.Clone(c, append(e.Edges.Source, e.Edges.Target...)),
			frame.Clone(c, e.Edges.Scores), frame.Clone(c, e.Edges.Truth),
			frame.Clone(c, e.Candidates.Offsets), frame.Clone(c, e.Candidates.Hits),
			frame.Clone(c, e.Candidates.PValue), frame.Clone(c, e.Candidates.Chi2), frame.Clone(c, e.Candidates.NDF),
		)
	})
}
