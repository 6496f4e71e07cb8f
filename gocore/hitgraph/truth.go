package hitgraph

import (
	"cmp"
	"context"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/batches"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/noise"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Hits are simulated hits with their truth.
type Hits struct {
	// ParticleID holds an integer for each hit.
	ParticleID array.Array
	// Radius holds any quantity that grows along a track.
	Radius array.Array
	// Module optionally holds an integer for the detector module of each hit.
	Module array.Array
	// Batch is for hits from several events. It holds each hit's event number, in ascending order.
	// The same particle id in two events then stands for two particles.
	Batch array.Array
}

// TruthOptions are the settings of TrueEdges. By default the particle ids 0 and -1 are noise.
type TruthOptions struct {
	// Noise is the particle id of the hits that have no particle. The id -1 always means that too.
	Noise int64
	// NoiseIsDeclared says that a Noise of 0 is meant. Without it, ids of both 0 and -1 are refused,
	// because 0 may then be a particle.
	NoiseIsDeclared bool
	// NoNoise makes every id a particle.
	NoNoise bool
}

// TrueEdges joins each particle's hits in the order of (radius, index), from inner to outer.
//
// With modules, a particle's hits in one module form a group. The groups are ordered by their first
// hits, and every hit of a group joins every hit of the next.
func TrueEdges(ctx context.Context, dev *device.Device, hits Hits, options TruthOptions) (EdgeIndex, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (EdgeIndex, error) {
		particles, radius, modules := mem.Array(hits.ParticleID), mem.Array(hits.Radius), mem.Array(hits.Module)
		c.Require("ParticleID", particles)
		c.Require("Radius", radius)
		c.CheckLength("ParticleID", particles)
		c.CheckMatch("Radius", radius, particles.Len(), "hits")
		c.CheckMatch("Module", modules, particles.Len(), "hits")
		c.Locate(particles, radius, modules, mem.Array(hits.Batch))
		t := truth{
			noise: noise.Of(options.Noise, options.NoiseIsDeclared || options.NoNoise), hasNoise: !options.NoNoise,
			particles: ids(c, "ParticleID", particles), modules: ids(c, "Module", modules), radius: c.Input("Radius", radius, mem.Float32),
			batch: batches.Input(c, "Batch", mem.Array(hits.Batch), particles.Len(), "hits"),
		}
		if c.OnGPU() {
			return deliver(c, t.onGPU(c)), nil
		}
		return deliver(c, t.onCPU(c)), nil
	})
}

// ids returns integers as int32 or int64. Those of uint64 keep their bits.
func ids(c *engine.Call, name fault.Field, given mem.Array) mem.Array {
	if given.Type() == mem.Uint64 {
		given = given.As(mem.Int64)
	}
	return c.Indices(name, given)
}

var askForModules = fault.Value("check that {Module} differs between modules, and that {Noise} is the particle id of the noise hits")

type truth struct {
	noise                             noise.Rule
	hasNoise                          bool
	particles, modules, radius, batch mem.Array
}

// run is some consecutive hits of an ordered list.
type run struct{ first, size int32 }

func (t truth) onCPU(c *engine.Call) mem.Array {
	particles, radius, events := t.checked(c)
	modules := c.Int64s(t.modules)
	if c.Err() != nil {
		return mem.Array{}
	}
	ordered, starts := byParticle(c, particles, radius)
	if len(events) > 0 {
		starts = splitByEvent(c, ordered, starts, events)
	}
	next, groups := engine.Temporary[run](c, len(ordered)), map[int64]int{}
	for particle, limit := range starts[1:] {
		first := starts[particle]
		if first == limit || t.hasNoise && t.noise.Holds(particles[uint32(ordered[first])]) || c.Interrupted(particle) {
			continue
		}
		own := ordered[first:limit]
		slices.Sort(own)
		// A key's upper half turns from the radius into the rank of the first hit in its group.
		for rank, key := range own {
			hit, group := uint32(key), rank+1
			if len(modules) > 0 {
				group = cmp.Or(groups[modules[hit]], group)
				groups[modules[hit]] = group
			}
			own[rank] = uint64(group)<<32 | uint64(hit)
		}
		clear(groups)
		slices.Sort(own)
		for i, outer, current := len(own)-1, (run{}), (run{}); i >= 0; i-- {
			if current.size > 0 && own[i]>>32 != own[i+1]>>32 {
				outer, current = current, run{}
			}
			next[uint32(own[i])], current = outer, run{int32(first) + int32(i), current.size + 1}
		}
	}
	return join(c, ordered, next)
}

// checked brings the arrays to the host, and fails the call if a value is bad.
func (t truth) checked(c *engine.Call) (particles []int64, radius []float32, events batches.Numbers) {
	particles, radius = c.Int64s(t.particles), mem.Slice[float32](c.ToHost(t.radius))
	if i := slices.IndexFunc(radius, func(r float32) bool { return r != r }); i >= 0 {
		c.Fail(fault.Value("{Radius}[%d] is NaN", i))
	}
	c.Fail(t.noise.Check(particles))
	return particles, radius, batches.OnHost(c, "Batch", t.batch)
}

// byParticle returns the key (radius, index) of each hit, one particle after the other, and where
// each particle begins.
func byParticle(c *engine.Call, particles []int64, radius []float32) (keys []uint64, starts []int64) {
	numbers, count := prim.Compact(c, particles)
	keys, starts = engine.Temporary[uint64](c, len(particles)), engine.Temporary[int64](c, count+1)
	ends := starts[1:]
	for _, number := range numbers {
		ends[number]++
	}
	prim.Accumulate(ends)
	for hit, number := range numbers {
		keys[ends[number]] = uint64(prim.OrderedBits(radius[hit]))<<32 | uint64(hit)
		ends[number]++
	}
	return keys, starts
}

// splitByEvent makes a particle of its own of each id's hits in each event. The hits of an id are
// still in the order of their indices, so those of one event follow each other.
func splitByEvent(c *engine.Call, keys []uint64, starts []int64, events batches.Numbers) []int64 {
	split := engine.Temporary[int64](c, len(keys)+1)[:0]
	for id, limit := range starts[1:] {
		for i := starts[id]; i < limit; i++ {
			if i == starts[id] || !events.SameEvent(int32(keys[i-1]), int32(keys[i])) {
				split = append(split, i)
			}
		}
	}
	return append(split, int64(len(keys)))
}

// join lists the edges from each hit to its run of the ordered hits.
func join(c *engine.Call, ordered []uint64, next []run) mem.Array {
	count := 0
	for _, outer := range next {
		count += int(outer.size)
	}
	csr.AdmitEdges(c, count, 16, askForModules)
	index := c.NewHost(mem.Int64, 2*count)
	ends, edge := mem.Slice[int64](index), 0
	for hit := 0; hit < len(next) && len(ends) > 0 && !c.Interrupted(hit); hit++ {
		for _, key := range ordered[next[hit].first:][:next[hit].size] {
			ends[edge], ends[count+edge] = int64(hit), int64(uint32(key))
			edge++
		}
	}
	return index
}

// onGPU runs cuda/hitgraph/true_edges.cu.
func (t truth) onGPU(c *engine.Call) mem.Array {
	hits := t.particles.Len()
	successors := cuda.Successors{
		Ordered: engine.Scratch[int32](c, hits), Firsts: engine.Scratch[int32](c, hits), Offsets: engine.Scratch[int64](c, hits), HitCount: int32(hits),
	}
	engine.Launch(c, cuda.OrderHits, hits, cuda.OrderHitsArgs{
		Grid: c.Link(), ParticleIds: engine.Integers(c.ToGPU(t.particles)), Modules: engine.Integers(c.ToGPU(t.modules)),
		Radius: engine.Ptr[float32](c.ToGPU(t.radius)), Noise: cuda.NoiseRule(t.noise), HasNoise: t.hasNoise,
		Batch: engine.Integers(c.ToGPU(t.batch)), Sortable: engine.Sortable(c, hits, true), Successors: successors,
	})
	count, outcome := engine.Await[cuda.TrueEdgeCount](c)
	if outcome != cuda.OutcomeDone {
		t.checked(c)
	}
	csr.AdmitEdges(c, int(count.Edges), 16, askForModules)
	index := c.NewGPU(mem.Int64, 2*int(count.Edges))
	engine.Launch(c, cuda.JoinHits, int(count.Edges), cuda.JoinHitsArgs{
		Successors: successors, EdgeIndex: engine.Ptr[int64](index), EdgeCount: int64(count.Edges),
	})
	return index
}
