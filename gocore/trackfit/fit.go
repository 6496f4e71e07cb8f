// Package trackfit fits helices to tracks, in a uniform magnetic field along z. It is a fast fit for
// cuts, ranking and plots, and does not replace a Kalman filter. Units are mm, GeV and tesla.
package trackfit

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/hitid"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// Hits are the space points of an event.
type Hits struct {
	X, Y, Z array.Array
	// ResolutionAcross and ResolutionAlong, if present, replace those of Options for each hit. They
	// need Endcap, because a disc measures in other directions than a cylinder.
	ResolutionAcross, ResolutionAlong array.Array
	// Endcap optionally marks the hits on discs. By default they are those beyond BarrelEnd.
	Endcap array.Array
	// HitIDs optionally holds the id of each hit. Tracks are then matched by id, as
	// Tracks.MatchesByID says.
	HitIDs array.Array
}

// BarrelEnd is the |z| in mm at which the barrel of a large silicon tracker ends and its discs
// begin.
const BarrelEnd = 1150

// NoMaterial is the Material of a detector that does not scatter.
const NoMaterial = -1

// Options describe the detector. Field is required. Any other that is left out gets its default.
type Options struct {
	// Field is the magnetic field along +z, in tesla.
	Field float64
	// Material is the thickness of a layer in radiation lengths.
	Material float64
	// ResolutionAcross is a hit's standard deviation in rφ.
	ResolutionAcross float64
	// ResolutionAlong is a hit's standard deviation in z on a cylinder and in r on a disc.
	ResolutionAlong float64
	// KeepZeros uses every field as it is, even if it is zero. Otherwise a zero field gets its default.
	KeepZeros bool
}

// DefaultOptions returns the options for a silicon tracker. You must still set Field, which has no
// default.
func DefaultOptions() Options {
	return Options{Material: 0.02, ResolutionAcross: 0.025, ResolutionAlong: 1, KeepZeros: true}
}

// Fits holds each track's parameters as float32, at its point of closest approach to the z axis. A
// track with fewer than three distinct hits is not valid. Its parameters are NaN, and its Chi2 is
// infinite.
type Fits struct {
	// Pt is infinite for a straight track, whose Charge is 0. Other charges are 1 or -1.
	Pt, Eta, Phi, D0, Z0, Charge, Chi2 array.Array
	// Ndf is int32, and at least 1. Valid is bool.
	Ndf, Valid array.Array
	// Device names where the fit ran. It is "cpu" if the GPU fell back to the CPU.
	Device string
}

// Close frees the arrays that hold GPU or allocator memory.
func (f Fits) Close() {
	for _, a := range [...]array.Array{f.Pt, f.Eta, f.Phi, f.D0, f.Z0, f.Charge, f.Chi2, f.Ndf, f.Valid} {
		a.Close()
	}
}

// Fit fits each track, whose hits may come in any order unless it turns by more than half a circle.
//
// The model is a broken line (Blobel, 2006): a helix that kinks in each layer, by an angle whose
// variance follows from the material (Highland, 1975). It is linearised around a helix through three
// of the hits. The χ² of the hits is then a quadratic form in five departures from that helix, which
// is carried from the outermost hit to the innermost. Each kink is minimised out on the way, so the
// time is linear in the hits, and one small solve at the end gives the parameters.
func Fit(ctx context.Context, dev *device.Device, tracks track.Tracks, hits Hits, options Options) (Fits, error) {
	m, err := FitMatrix(ctx, dev, tracks, hits, options)
	if err != nil {
		return Fits{}, err
	}
	var p [parameterCount]array.Array
	for i, row := range rowsOf(mem.Array(m.Parameters)) {
		p[i] = array.Array(row)
	}
	return Fits{p[0], p[1], p[2], p[3], p[4], p[5], p[6], m.Ndf, m.Valid, m.Device}, nil
}

// Matrix is Fits with its seven float32 arrays joined into one, in the order of Fits' fields.
type Matrix struct {
	Parameters, Ndf, Valid array.Array
	Device                 string
}

// Close frees the arrays that hold GPU or allocator memory.
func (m Matrix) Close() {
	m.Parameters.Close()
	m.Ndf.Close()
	m.Valid.Close()
}

// FitMatrix is Fit for a caller that wants the parameters in one array.
func FitMatrix(ctx context.Context, dev *device.Device, tracks track.Tracks, hits Hits, options Options) (Matrix, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Matrix, error) {
		in := prepare(c, tracks, hits, options)
		var out output
		done := false
		if c.OnGPU() {
			out = newOutput(c, tracks.Len())
			done = in.fitOnGPU(c, out)
		}
		if !done {
			c.FallBack()
			out = newOutput(c, tracks.Len())
			in.fitOnCPU(c, out)
		}
		return Matrix{array.Array(c.Result(out.joined)), array.Array(c.Result(out.ndf)), array.Array(c.Result(out.valid)), c.Where()}, nil
	})
}

const parameterCount = 7

type output struct {
	parameters         [parameterCount]mem.Array // in the order of Fits
	joined, ndf, valid mem.Array
}

func newOutput(c *engine.Call, tracks int) output {
	joined := c.New(mem.Float32, parameterCount*tracks)
	return output{rowsOf(joined), joined, c.New(mem.Int32, tracks), c.New(mem.Bool, tracks)}
}

func rowsOf(joined mem.Array) (rows [parameterCount]mem.Array) {
	for i, length := 0, joined.Len()/parameterCount; i < len(rows); i++ {
		rows[i] = joined.Sub(i*length, (i+1)*length)
	}
	return rows
}

// input has matching lengths, the types that the fit reads, and options with their defaults.
type input struct {
	Options
	offsets, entries               mem.Array
	x, y, z, across, along, endcap mem.Array
}

func prepare(c *engine.Call, tracks track.Tracks, hits Hits, given Options) input {
	byHit := func(name fault.Field, values array.Array) mem.Array {
		c.Locate(mem.Array(values))
		c.CheckMatch(name, mem.Array(values), hits.X.Len(), "hits")
		return c.Input(name, mem.Array(values), mem.Float32, mem.Float64)
	}
	c.Require("X", mem.Array(hits.X))
	c.Require("Y", mem.Array(hits.Y))
	c.Require("Z", mem.Array(hits.Z))
	c.CheckLength("X", mem.Array(hits.X))
	c.Locate(mem.Array(tracks.Offsets), mem.Array(tracks.Hits), mem.Array(hits.Endcap))
	if byHit := hits.ResolutionAcross.Len() + hits.ResolutionAlong.Len(); byHit > 0 && !mem.Array(hits.Endcap).Present() {
		c.Fail(fault.Value("resolutions for each hit need {Endcap}, which marks the hits on discs"))
	}
	entries := mem.Array(tracks.Hits)
	ids := mem.Array(hits.HitIDs)
	byID, err := tracks.MatchesByID(ids.Present())
	if c.Fail(err); byID {
		if mem.Array(tracks.HitIDs).Present() {
			entries = mem.Array(tracks.HitIDs)
		}
		c.CheckMatch("HitIDs", ids, hits.X.Len(), "hits")
		entries = hitid.Indices(c, ids, entries)
	}
	return input{
		withDefaults(c, given), jagged.Offsets(c, mem.Array(tracks.Offsets), entries), c.Indices("Hits", entries),
		byHit("X", hits.X), byHit("Y", hits.Y), byHit("Z", hits.Z),
		byHit("ResolutionAcross", hits.ResolutionAcross), byHit("ResolutionAlong", hits.ResolutionAlong),
		c.Mask("Endcap", mem.Array(hits.Endcap), hits.X.Len(), "hits"),
	}
}

func withDefaults(c *engine.Call, o Options) Options {
	switch o = defaults.Fill(o, DefaultOptions()); {
	case !isPositive(math.Abs(o.Field)):
		c.Fail(fault.Value("{Field} is %v, but must be the magnetic field in tesla, which is finite and not 0", o.Field))
	case !isPositive(o.Material) && o.Material != 0 && o.Material != NoMaterial:
		c.Fail(fault.Value("{Material} is %v, but must be finite and not negative", o.Material))
	case !isPositive(o.ResolutionAcross):
		c.Fail(fault.Value("{ResolutionAcross} is %v, but must be positive and finite", o.ResolutionAcross))
	case !isPositive(o.ResolutionAlong):
		c.Fail(fault.Value("{ResolutionAlong} is %v, but must be positive and finite", o.ResolutionAlong))
	}
	o.Material = max(o.Material, 0)
	return o
}

func isFinite(value float64) bool   { return value*0 == 0 }
func isPositive(value float64) bool { return value > 0 && isFinite(value) }
