package matching

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/noise"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// suitsGPU reports whether cuda/tracking/matching.cu can answer.
func suitsGPU(truth Truth, options Options) bool {
	absent := func(a array.Array) bool { return a.Type() == array.Absent }
	return options.Counting == CountTrackgraph && absent(truth.HitIDs) && absent(truth.Particles.ID) && absent(truth.Particles.Target) &&
		len(truth.Variables) <= cuda.MaxVariables && (absent(truth.Target) || truth.Target.Type() == array.Bool) &&
		!slices.ContainsFunc(truth.Variables, func(v Variable) bool { return v.IsAngle })
}

// packedTables is one block on a GPU, laid out as the kernel describes.
type packedTables struct {
	block                        mem.Array
	particles, variables, tracks int
}

// The sizes of the rows, in words of 8 bytes.
const (
	particleWords = int(unsafe.Sizeof(cuda.ParticleRow{})) / 8
	trackWords    = int(unsafe.Sizeof(cuda.TrackRow{})) / 8
)

func (p packedTables) words() int {
	return p.particles*(particleWords+p.variables) + p.tracks*trackWords
}

// judgeOnGPU returns nil if the kernel gave the input back.
func judgeOnGPU(c *engine.Call, tracks track.Tracks, truth Truth, options Options) *Judgement {
	onGPU := func(name fault.Field, a array.Array, types ...mem.Type) mem.Array {
		return c.ToGPU(c.Input(name, mem.Array(a), types...))
	}
	integers := func(name fault.Field, a array.Array) cuda.Integers {
		if a.Type() == array.Uint64 {
			a = array.Array(mem.Array(a).As(mem.Int64)) // Ids are only compared for equality.
		}
		return engine.Integers(onGPU(name, a, mem.Int32, mem.Int64))
	}
	offsets := c.ToGPU(jagged.Offsets(c, mem.Array(tracks.Offsets), mem.Array(tracks.Hits)))
	hits, entries := truth.ParticleID.Len(), tracks.Hits.Len()
	slots := 1 << bits.Len(uint(hits+hits/2))
	room := packedTables{particles: hits, variables: len(truth.Variables) + len(truth.position())/3, tracks: max(offsets.Len()-1, 0)}
	room.block = c.NewGPU(mem.Uint64, room.words())
	args := cuda.MatchArgs{
		Grid: c.Link(), Offsets: engine.Ptr[int32](offsets), Entries: integers("Hits", tracks.Hits),
		TrackCount: int32(room.tracks), EntryCount: int32(entries),

		ParticleIds: integers("ParticleID", truth.ParticleID), HitCount: int32(hits),
		Noise:  cuda.NoiseRule(noise.Of(truth.Noise, truth.NoiseIsDeclared)),
		Target: engine.Ptr[uint8](onGPU("Target", truth.Target, mem.Bool)),
		Weight: engine.Reals(onGPU("Weight", truth.Weight, mem.Float32, mem.Float64)), VariableCount: int32(len(truth.Variables)),
		X: engine.Ptr[float32](onGPU("X", truth.X, mem.Float32)), Y: engine.Ptr[float32](onGPU("Y", truth.Y, mem.Float32)),
		Z: engine.Ptr[float32](onGPU("Z", truth.Z, mem.Float32)),

		Fraction: options.Fraction, MinHits: int32(min(options.MinHits, engine.MaxLength)),
		MinParticleHits: int32(min(options.MinParticleHits, engine.MaxLength)), MatchesByPurity: options.Style != TwoWay,
		ReconstructsByPurity: options.Style != OneWay, ReconstructsByCompleteness: options.Style != ATLAS,

		FirstHits: engine.Scratch[int32](c, slots), TableMask: uint64(slots - 1), Slots: engine.Scratch[uint32](c, hits),
		Rows: engine.Scratch[int32](c, hits), Owners: engine.Scratch[int32](c, hits), Scored: engine.Scratch[uint8](c, hits),
		EntryOwners: engine.Scratch[int32](c, entries), Judged: engine.Scratch[cuda.TrackRow](c, room.tracks),
		Tables: engine.Ptr[byte](room.block),
	}
	for i, variable := range truth.Variables {
		args.Variables[i] = engine.Reals(onGPU(fault.Field(variable.Name), variable.Values, mem.Float32, mem.Float64))
	}
	engine.Launch(c, cuda.MatchTracks, max(hits, entries), args)
	report, outcome := engine.Await[cuda.MatchReport](c)
	if outcome != cuda.OutcomeDone || hits == 0 {
		return nil
	}
	tables := packedTables{particles: int(report.Particles), variables: room.variables, tracks: int(report.Tracks)}
	tables.block = c.Keep(c.Shrink(room.block, tables.words()))
	found := report.Counts
	return &Judgement{onGPU: tables, onHost: Report{Counts: Counts{
		Targets: int(found.Targets), Reconstructed: int(found.Reconstructed), Duplicates: int(found.Duplicates),
		Tracks: tables.tracks, Matched: int(found.Matched), ScoredWeight: found.ScoredWeight, TotalWeight: found.TotalWeight,
	}}}
}

// unpack downloads the tables.
func (p packedTables) unpack(c *engine.Call) (Particles, Tracks) {
	n := p.particles
	rows, means, judged := engine.Make[cuda.ParticleRow](c, n), engine.Make[float64](c, n*p.variables), engine.Make[cuda.TrackRow](c, p.tracks)
	c.Locate(p.block)
	from := p.block.Address()
	for _, part := range [][]byte{mem.AsBytes(rows), mem.AsBytes(means), mem.AsBytes(judged)} {
		c.Download(part, from)
		from += uintptr(len(part))
	}
	particles := newParticles(c, engine.Make[int64](c, n))
	for i, row := range rows {
		particles.ID[i], particles.Hits[i], particles.Tracks[i] = row.Id, row.Hits, row.Tracks
		particles.Target[i], particles.Listed[i] = row.IsTarget != 0, -1
	}
	for variable := range p.variables {
		particles.Variables = append(particles.Variables, means[variable*n:(variable+1)*n:(variable+1)*n])
	}
	tracks := roomForTracks(c, p.tracks)
	for _, row := range judged {
		tracks.add(int(row.Position), row.Hits, row.Particle, row.CommonHits, row.Matched != 0)
	}
	return particles, tracks
}
