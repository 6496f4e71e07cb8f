package matching

import (
	"math/bits"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/noise"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// gpuInput holds the arguments and the scratch that the kernels of all countings share.
type gpuInput struct {
	tracks cuda.JudgedTracks
	census cuda.Census
	weight cuda.Reals
	room   packedTables // large enough for any result
}

// upload brings input that has passed suitsGPU to the GPU.
func upload(c *engine.Call, tracks track.Tracks, truth Truth, options Options) gpuInput {
	offsets := c.ToGPU(jagged.Offsets(c, mem.Array(tracks.Offsets), mem.Array(tracks.Hits)))
	hits, count := truth.ParticleID.Len(), max(offsets.Len()-1, 0)
	in := gpuInput{
		tracks: cuda.JudgedTracks{
			Offsets: engine.Ptr[int32](offsets), Entries: uploadIDs(c, "Hits", tracks.Hits),
			Count: int32(count), EntryCount: int32(tracks.Hits.Len()),
			Rows: engine.Scratch[cuda.TrackRow](c, count+1), // acorn adds a track.
		},
		weight: uploadReals(c, "Weight", truth.Weight),
	}
	census := &in.census
	census.ParticleIds, census.HitCount = uploadIDs(c, "ParticleID", truth.ParticleID), int32(hits)
	census.Noise = cuda.NoiseRule(noise.Of(truth.Noise, truth.NoiseIsDeclared))
	census.Target = engine.Ptr[uint8](uploadAs(c, "Target", truth.Target, mem.Bool))
	census.MinParticleHits = int32(min(options.MinParticleHits, engine.MaxLength))
	if makers := truth.Measurements.ParticleID; options.Counting == CountACTS && isPresent(makers) {
		census.ContributedIds, census.ContributionCount = uploadIDs(c, "Measurements.ParticleID", makers), int32(makers.Len())
		census.CountsContributions = true
	}
	uploadList(c, census, truth)

	census.VariableCount = int32(len(truth.Variables))
	for i, variable := range truth.Variables {
		census.Variables[i] = uploadReals(c, fault.Field(variable.Name), variable.Values)
	}
	axis := func(name fault.Field, a array.Array) cuda.Ptr[float32] {
		return engine.Ptr[float32](uploadAs(c, name, a, mem.Float32))
	}
	census.X, census.Y, census.Z = axis("X", truth.X), axis("Y", truth.Y), axis("Z", truth.Z)

	mentions := hits + int(census.ContributionCount) + truth.Particles.ID.Len()
	in.room = packedTables{particles: mentions, variables: len(truth.Variables) + len(truth.position())/3, tracks: count + 1}
	in.room.block = c.NewGPU(mem.Uint64, in.room.words())
	census.Ids, census.Rows, census.Owners = emptyIDTable(c, mentions), engine.Scratch[int32](c, mentions), engine.Scratch[int32](c, hits)
	census.Tables = engine.Ptr[byte](in.room.block)
	return in
}

// uploadList fills in what the census knows of the list of particles.
func uploadList(c *engine.Call, census *cuda.Census, truth Truth) {
	list := truth.Particles
	census.ListedCount, census.ListMarksTargets = int32(max(list.ID.Len(), list.Target.Len())), isPresent(list.Target)
	census.ListedTarget = engine.Ptr[uint8](uploadAs(c, "Particles.Target", list.Target, mem.Bool))
	switch {
	case isPresent(list.ID):
		census.Listing, census.ListedIds = cuda.ParticleListingGiven, uploadIDs(c, "Particles.ID", list.ID)
	case isPresent(list.Target):
		census.Listing, census.SortedIds = cuda.ParticleListingSignedOrder, engine.Scratch[uint64](c, 2*list.Target.Len()+1)
		if truth.ParticleID.Type() == array.Uint64 {
			census.Listing = cuda.ParticleListingUnsignedOrder
		}
	}
}

// withTruthOnly leaves out all that the TrackML score does not need.
func (in gpuInput) withTruthOnly() gpuInput {
	all := in.census
	in.census = cuda.Census{
		ParticleIds: all.ParticleIds, HitCount: all.HitCount, Noise: all.Noise,
		Ids: all.Ids, Rows: all.Rows, Owners: all.Owners, Tables: all.Tables,
	}
	return in
}

func uploadAs(c *engine.Call, name fault.Field, a array.Array, types ...mem.Type) mem.Array {
	c.Admit(mem.Array(a))
	return c.ToGPU(c.Input(name, mem.Array(a), types...))
}

func uploadReals(c *engine.Call, name fault.Field, a array.Array) cuda.Reals {
	return engine.Reals(uploadAs(c, name, a, mem.Float32, mem.Float64))
}

// uploadIDs keeps the bits of a uint64, because ids are only compared for equality.
func uploadIDs(c *engine.Call, name fault.Field, a array.Array) cuda.Integers {
	if a.Type() == array.Uint64 {
		a = array.Array(mem.Array(a).As(mem.Int64))
	}
	return engine.Integers(uploadAs(c, name, a, mem.Int32, mem.Int64))
}

// emptyIDTable takes the memory for cuda/tracking/id_table.cuh.
func emptyIDTable(c *engine.Call, mentions int) cuda.IdTable {
	slots := 1 << bits.Len(uint(mentions+mentions/2))
	return cuda.IdTable{Slots: engine.Scratch[int32](c, slots), Mask: uint64(slots - 1), SlotOf: engine.Scratch[uint32](c, mentions)}
}
