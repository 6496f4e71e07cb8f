// Package ambiguity chooses among track candidates that share measurements.
//
// It rejects short candidates, and then removes the worst one for as long as any shares too many
// measurements. The worst has the highest fraction of shared entries. Ties go to the lowest p-value
// under traccc's rule, or under ACTS's to the fewest measurements and then the highest chi2/ndf, and
// finally to the lowest id or index. The results are exactly those of the greedy resolvers of traccc
// and ACTS.
package ambiguity

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// Candidates are tracks with the quality of their fits: either PValue, or Chi2 and NDF.
type Candidates struct {
	// Tracks holds measurement ids as its hits. They may be any integers, however sparse.
	Tracks track.Tracks
	// PValue selects traccc's rule. P-values are compared in their own precision, float32 or float64.
	PValue array.Array
	// Chi2 and NDF select ACTS's rule. Their quotient is a float32.
	Chi2, NDF array.Array
	// TrackIDs optionally holds an integer for each track. Of two tracks that tie, the one with the
	// lower id is removed first. ACTS's files need it, because they list the tracks in no order.
	TrackIDs array.Array
}

// NoLimit is the MaxIterations that lets the loop run to its end.
const NoLimit = math.MaxInt

// Options are the settings of Resolve. A field that is left out gets its default.
type Options struct {
	// MinMeasurements is the length of the shortest candidate that takes part, and at least 1.
	MinMeasurements int
	// MaxShared limits sharing. Every survivor shares fewer measurements than this, so 1 means none.
	MaxShared int
	// MaxIterations caps the number of removals.
	MaxIterations int
	// KeepZeros uses every field as it is, even if it is zero. Otherwise a zero field gets its default.
	KeepZeros bool
}

// DefaultOptions returns options that leave no measurement shared between tracks.
func DefaultOptions() Options {
	return Options{MinMeasurements: 3, MaxShared: 1, MaxIterations: NoLimit, KeepZeros: true}
}

func (o Options) check() error {
	switch {
	case o.MinMeasurements < 1:
		return fault.Value("{MinMeasurements} is %d, but must be at least 1", o.MinMeasurements)
	case o.MaxShared < 1:
		return fault.Value("{MaxShared} is %d, but must be at least 1", o.MaxShared)
	case o.MaxIterations < 0:
		return fault.Value("{MaxIterations} is %d, but must not be negative", o.MaxIterations)
	}
	return nil
}

// Result says which candidates survived.
type Result struct {
	// Accepted holds the indices of the survivors as int32, ascending.
	Accepted array.Array
	// Mask holds a bool for each candidate, which is true if it survived.
	Mask array.Array
	// Tracks holds a copy of the survivors. Its Device says where the call ran.
	Tracks track.Tracks
	// Converged is false if MaxIterations ended the loop while a track still shared too many
	// measurements.
	Converged bool
}

// Close frees the arrays that hold GPU or allocator memory.
func (r Result) Close() {
	r.Accepted.Close()
	r.Mask.Close()
	r.Tracks.Close()
}

// Resolve removes candidates until none shares too many measurements.
//
// A GPU falls back to the CPU if the input would take hundreds of rounds, or has a track with
// thousands of measurements. No ordinary event does.
func Resolve(ctx context.Context, dev *device.Device, candidates Candidates, options Options) (Result, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Result, error) {
		c.ShareGPU()
		options = defaults.Fill(options, DefaultOptions())
		c.Fail(options.check())
		in := prepare(c, candidates)
		if err := c.Err(); err != nil {
			return Result{}, err
		}
		if c.OnGPU() {
			// Unless the ids had to be converted, the kernel copies the survivors' and spares a launch.
			if kept, ok := resolveOnGPU(c, in, options, in.ids.Type() == mem.Array(candidates.Tracks.Hits).Type()); ok {
				return kept.deliver(c, candidates.Tracks), nil
			}
			// The CPU also finds and words whatever is wrong with bad input.
			c.FallBack()
		}
		return resolveOnCPU(c, in, options).deliver(c, candidates.Tracks), nil
	})
}

// gpuBreakEven is the number of entries from which uploading candidates pays.
const gpuBreakEven = 5_500

// input is candidates whose arrays have matching lengths and the types that the algorithm reads.
type input struct{ offsets, ids, pvalue, chi2, ndf, trackIDs mem.Array }

func prepare(c *engine.Call, candidates Candidates) input {
	in := input{
		mem.Array(candidates.Tracks.Offsets), mem.Array(candidates.Tracks.Hits),
		mem.Array(candidates.PValue), mem.Array(candidates.Chi2), mem.Array(candidates.NDF),
		mem.Array(candidates.TrackIDs),
	}
	if in.pvalue.Present() == in.chi2.Present() || in.chi2.Present() != in.ndf.Present() {
		c.Fail(fault.Value("give either {PValue} (traccc's rule), or {Chi2} and {NDF} (ACTS's rule)"))
	}
	hitIDs := mem.Array(candidates.Tracks.HitIDs)
	c.Locate(in.offsets, in.ids, hitIDs, in.pvalue, in.chi2, in.ndf, in.trackIDs)
	c.Offload(in.ids.Len(), gpuBreakEven)
	in.offsets = jagged.Offsets(c, in.offsets, in.ids)
	c.CheckMatch("HitIDs", hitIDs, in.ids.Len(), "entries")
	c.CheckMatch("PValue", in.pvalue, candidates.Tracks.Len(), "tracks")
	c.CheckMatch("Chi2", in.chi2, candidates.Tracks.Len(), "tracks")
	c.CheckMatch("NDF", in.ndf, candidates.Tracks.Len(), "tracks")
	c.CheckMatch("TrackIDs", in.trackIDs, candidates.Tracks.Len(), "tracks")

	if in.ids.Type() == mem.Uint64 {
		// Ids are only compared for equality.
		in.ids = in.ids.As(mem.Int64)
	}
	in.ids = c.Indices("Hits", in.ids)
	in.pvalue = c.Input("PValue", in.pvalue, mem.Float32, mem.Float64)
	in.chi2 = c.Input("Chi2", in.chi2, mem.Float32)
	in.ndf = c.Indices("NDF", in.ndf)
	in.trackIDs = c.Indices("TrackIDs", in.trackIDs)
	return in
}

// survivors is the algorithm's output, on the side that computed it.
type survivors struct {
	mask, accepted, offsets mem.Array
	entries                 mem.Array // indices in the candidates' hits
	ids                     mem.Array // the hits at those indices, if they have been gathered
	converged               bool
}

func (s survivors) deliver(c *engine.Call, candidates track.Tracks) Result {
	if !s.ids.Present() {
		s.ids = c.Gather(mem.Array(candidates.Hits), s.entries)
	}
	c.Results(&s.accepted, &s.mask, &s.offsets, &s.ids)
	return Result{
		Accepted: array.Array(s.accepted),
		Mask:     array.Array(s.mask),
		Tracks: track.Tracks{
			Offsets: array.Array(s.offsets),
			Hits:    array.Array(s.ids),
			HitIDs:  array.Array(c.Result(c.Gather(mem.Array(candidates.HitIDs), s.entries))),
			Device:  c.Where(),
		},
		Converged: s.converged,
	}
}
