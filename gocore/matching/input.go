package matching

import (
	"cmp"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/hitid"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/noise"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// input is checked and on the host. An absent mask is nil, and an absent weight is empty.
type input struct {
	offsets, hits []int32 // the tracks, as indices
	particleID    []int64
	target        []bool
	weight        reals
	variables     []reals
	angles        []bool // for each of the truth's Variables

	noise           noise.Rule
	noiseIsParticle bool
	listed          *prim.Numbering // the truth's list of particles, or nil
	marked          []bool          // by the rows of that list
}

func (in input) entries(track int) []int32 { return in.hits[in.offsets[track]:in.offsets[track+1]] }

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

// check locates the call, and refuses arrays that are missing or do not fit together.
func check(c *engine.Call, tracks track.Tracks, truth Truth) {
	particleID, hitIDs := mem.Array(truth.ParticleID), mem.Array(truth.HitIDs)
	c.Require("ParticleID", particleID)
	c.CheckLength("ParticleID", particleID)
	c.CheckIntegers("ParticleID", particleID)
	if labels := mem.Array(tracks.Labels); labels.Present() && !hitIDs.Present() {
		c.CheckMatch("ParticleID", particleID, labels.Len(), "hits in the tracks' event")
	}
	c.Locate(mem.Array(tracks.Offsets), entriesOf(tracks, truth), particleID)
	byHit := func(name fault.Field, a array.Array, isRequired bool) {
		if isRequired {
			c.Require(name, mem.Array(a))
		}
		c.CheckMatch(name, mem.Array(a), particleID.Len(), "hits")
		c.Locate(mem.Array(a))
	}
	byHit("HitIDs", truth.HitIDs, false)
	byHit("Target", truth.Target, false)
	byHit("Weight", truth.Weight, false)
	for _, variable := range truth.Variables {
		byHit(fault.Field(variable.Name), variable.Values, true)
	}
	for i, axis := range truth.position() {
		byHit([]fault.Field{"X", "Y", "Z"}[i], axis, true)
	}
}

// position returns the three axes, or none if the truth has none.
func (t Truth) position() []array.Array {
	if t.X.Type() == array.Absent && t.Y.Type() == array.Absent && t.Z.Type() == array.Absent {
		return nil
	}
	return []array.Array{t.X, t.Y, t.Z}
}

func entriesOf(tracks track.Tracks, truth Truth) mem.Array {
	if truth.HitIDs.Type() != array.Absent && tracks.HitIDs.Type() != array.Absent {
		return mem.Array(tracks.HitIDs)
	}
	return mem.Array(tracks.Hits)
}

// prepare brings input that has passed check to the host.
func prepare(c *engine.Call, tracks track.Tracks, truth Truth) input {
	offsets, entries := mem.Array(tracks.Offsets), entriesOf(tracks, truth)
	particleID, hitIDs := mem.Array(truth.ParticleID), mem.Array(truth.HitIDs)
	hits := particleID.Len()
	in := input{
		offsets:    jagged.Check(c, jagged.Offsets(c, offsets, entries), entries.Len()),
		particleID: hitid.OnHost(c, "ParticleID", particleID),
		target:     mask(c, "Target", mem.Array(truth.Target), hits, "hits"),
		weight:     realsOf(c, "Weight", truth.Weight),
		noise:      noise.Of(truth.Noise, truth.NoiseIsDeclared),
	}
	c.Fail(in.noise.Check(in.particleID))
	listed, marked := mem.Array(truth.Particles.ID), mem.Array(truth.Particles.Target)
	if !listed.Present() && marked.Present() {
		listed = in.particlesByID(c, particleID.Type() == mem.Uint64)
	}
	if listed.Present() {
		in.listed, in.marked = numberDistinct(c, "Particles.ID", listed), mask(c, "Particles.Target", marked, listed.Len(), "particles")
	}
	for _, variable := range truth.Variables {
		in.variables = append(in.variables, realsOf(c, fault.Field(variable.Name), variable.Values))
		in.angles = append(in.angles, variable.IsAngle)
	}
	if truth.position() != nil {
		in.variables = append(in.variables, pseudorapidity(c, truth))
	}
	for hit := range in.weight.len() {
		if weight := in.weight.at(hit); !(weight >= 0 && weight <= math.MaxFloat32) {
			c.Fail(fault.Value("{Weight}[%d] is %v, but must be finite and not negative", hit, weight))
			break
		}
	}
	if hitIDs.Present() {
		in.hits = mem.Slice[int32](hitid.Indices(c, hitIDs, entries))
	} else {
		in.hits = checkedIndices(c, entries, hits)
	}
	return in
}

// particlesByID returns the ids of the particles that have hits, in ascending order.
func (in input) particlesByID(c *engine.Call, areUnsigned bool) mem.Array {
	ids := takeCensus(c, in).rows.IDs
	if areUnsigned {
		slices.SortFunc(ids, func(a, b int64) int { return cmp.Compare(uint64(a), uint64(b)) })
	} else {
		slices.Sort(ids)
	}
	return mem.Of(ids)
}

func realsOf(c *engine.Call, name fault.Field, given array.Array) reals {
	a := c.ToHost(c.Input(name, mem.Array(given), mem.Float32, mem.Float64))
	if a.Type() == mem.Float32 {
		return reals{narrow: mem.Slice[float32](a)}
	}
	return reals{wide: mem.Slice[float64](a)}
}

func mask(c *engine.Call, name fault.Field, a mem.Array, count int, things string) []bool {
	c.Locate(a)
	c.CheckMatch(name, a, count, things)
	if a.Len() > 0 && a.Type() != mem.Bool {
		c.Fail(fault.Type("%s must hold booleans, such as pt > 1, not %s", name, a.Type()))
	}
	if a.Present() && a.Len() == 0 {
		return []bool{} // An empty mask is still a mask.
	}
	return mem.Slice[bool](c.ToHost(a))
}

func checkedIndices(c *engine.Call, entries mem.Array, hits int) []int32 {
	if entries.Type() == mem.Int32 {
		found := mem.Slice[int32](c.ToHost(entries))
		if !slices.ContainsFunc(found, func(hit int32) bool { return uint(hit) >= uint(hits) }) {
			return found
		}
	}
	found := engine.Temporary[int32](c, entries.Len())
	for i, hit := range hitid.OnHost(c, "Hits", entries) {
		if uint64(hit) >= uint64(hits) {
			c.Fail(fault.Value("{Hits}[%d] is %v, but there are only %d hits; if the tracks hold ids, give {HitIDs}",
				i, hitid.Shown(hit, entries), hits))
			break
		}
		found[i] = int32(hit)
	}
	return found
}

// numberDistinct numbers ids by their indices, and refuses one that comes twice.
func numberDistinct(c *engine.Call, name fault.Field, a mem.Array) *prim.Numbering {
	numbering := prim.NewNumbering(c, a.Len()/2)
	for i, id := range hitid.OnHost(c, name, a) {
		if earlier, isNew := numbering.Add(id); !isNew {
			c.Fail(fault.Value("%s[%d] is %v, and so is %s[%d]", name, i, hitid.Shown(id, a), name, earlier))
			break
		}
		if c.Interrupted(i) {
			break
		}
	}
	return numbering
}
