package matching

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// input is checked and on the host. An absent target or weight is empty.
type input struct {
	offsets, hits []int32 // the tracks, as positions
	particleID    []int64
	target        []bool
	weight        reals
	variables     []reals
}

// reals are float32 or float64, so that neither has to be converted.
type reals struct {
	narrow []float32
	wide   []float64
}

func (r reals) len() int { return len(r.narrow) + len(r.wide) }

func (r reals) at(i int) float64 {
	if len(r.wide) > 0 {
		return r.wide[i]
	}
	return float64(r.narrow[i])
}

func prepare(c *engine.Call, tracks track.Tracks, truth Truth) input {
	offsets, entries := mem.Array(tracks.Offsets), mem.Array(tracks.Hits)
	particleID, hitIDs := mem.Array(truth.ParticleID), mem.Array(truth.HitIDs)
	if hitIDs.Present() && mem.Array(tracks.HitIDs).Present() {
		entries = mem.Array(tracks.HitIDs)
	}
	c.Require("particle_id", particleID)
	c.CheckLength("particle_id", particleID)
	hits := particleID.Len()
	if labels := mem.Array(tracks.Labels); labels.Present() && !hitIDs.Present() {
		c.CheckMatch("particle_id", particleID, labels.Len(), "hits in the tracks' event")
	}
	c.CheckMatch("hit_ids", hitIDs, hits, "hits")
	c.Locate(offsets, entries, particleID, hitIDs)

	in := input{
		offsets:    jagged.Check(c, jagged.Offsets(c, offsets, entries), entries.Len()),
		particleID: ids(c, "particle_id", particleID),
		target:     mask(c, "target", mem.Array(truth.Target), hits),
		weight:     realsOf(c, "weight", mem.Array(truth.Weight), hits),
	}
	for _, variable := range truth.Variables {
		c.Require(variable.Name, mem.Array(variable.Values))
		in.variables = append(in.variables, realsOf(c, variable.Name, mem.Array(variable.Values), hits))
	}
	for hit := range in.weight.len() {
		if weight := in.weight.at(hit); !(weight >= 0 && weight <= math.MaxFloat32) {
			c.Fail(fault.Value("weight[%d] is %v, but must be finite and not negative", hit, weight))
			break
		}
	}
	if hitIDs.Present() {
		in.hits = lookUp(c, entries, hitIDs)
	} else {
		in.hits = positions(c, entries, hits)
	}
	return in
}

// ids returns integers that are only compared for equality, so a uint64 keeps its bits.
func ids(c *engine.Call, name string, a mem.Array) []int64 {
	c.CheckIntegers(name, a)
	if a.Type() == mem.Uint64 {
		a = a.As(mem.Int64)
	}
	return mem.Slice[int64](c.ToHost(c.Input(name, a, mem.Int64)))
}

// shown undoes the effect of ids on one of an array's values, for a message.
func shown(id int64, of mem.Array) any {
	if of.Type() == mem.Uint64 {
		return uint64(id)
	}
	return id
}

func realsOf(c *engine.Call, name string, a mem.Array, hits int) reals {
	c.Locate(a)
	c.CheckMatch(name, a, hits, "hits")
	if a = c.ToHost(c.Input(name, a, mem.Float32, mem.Float64)); a.Type() == mem.Float32 {
		return reals{narrow: mem.Slice[float32](a)}
	}
	return reals{wide: mem.Slice[float64](a)}
}

func mask(c *engine.Call, name string, a mem.Array, hits int) []bool {
	c.Locate(a)
	c.CheckMatch(name, a, hits, "hits")
	if a.Len() > 0 && a.Type() != mem.Bool {
		c.Fail(fault.Type("%s must hold booleans, such as pt > 1, not %s", name, a.Type()))
	}
	return mem.Slice[bool](c.ToHost(a))
}

func positions(c *engine.Call, entries mem.Array, hits int) []int32 {
	if entries.Type() == mem.Int32 {
		found := mem.Slice[int32](c.ToHost(entries))
		if !slices.ContainsFunc(found, func(hit int32) bool { return uint(hit) >= uint(hits) }) {
			return found
		}
	}
	found := engine.Temporary[int32](c, entries.Len())
	for i, hit := range ids(c, "hits", entries) {
		if uint64(hit) >= uint64(hits) {
			c.Fail(fault.Value("hits[%d] is %v, but there are only %d hits; if the tracks hold ids, give hit_ids",
				i, shown(hit, entries), hits))
			break
		}
		found[i] = int32(hit)
	}
	return found
}

func lookUp(c *engine.Call, entries, hitIDs mem.Array) []int32 {
	positionOf := newNumbering(c, hitIDs.Len()/2)
	for hit, id := range ids(c, "hit_ids", hitIDs) {
		if earlier, isNew := positionOf.add(id); !isNew {
			c.Fail(fault.Value("hit_ids[%d] is %v, and so is hit_ids[%d]", hit, shown(id, hitIDs), earlier))
			return nil
		}
		if c.Interrupted(hit) {
			return nil
		}
	}
	found := engine.Temporary[int32](c, entries.Len())
	for i, id := range ids(c, "hits", entries) {
		hit := positionOf.find(id)
		if hit < 0 {
			c.Fail(fault.Value("hits[%d] is %v, which is not among hit_ids", i, shown(id, entries)))
			return nil
		}
		if c.Interrupted(i) {
			return nil
		}
		found[i] = hit
	}
	return found
}
