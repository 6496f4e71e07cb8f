// Package hitid turns the ids of hits into their row indices. Every function that takes ids goes
// through Find.
package hitid

import (
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Find gives these in place of an index.
const (
	Missing  = -1 // No hit has the id.
	Repeated = -2 // Several hits have it.
)

// OnHost returns integers that are only compared for equality, so a uint64 keeps its bits.
func OnHost(c *engine.Call, name fault.Field, a mem.Array) []int64 {
	c.Locate(a)
	c.CheckLength(name, a)
	c.CheckIntegers(name, a)
	if a.Type() == mem.Uint64 {
		a = a.As(mem.Int64)
	}
	return mem.Slice[int64](c.ToHost(c.Input(name, a, mem.Int64)))
}

// Shown undoes the effect of OnHost on one of an array's values, for a message.
func Shown(id int64, of mem.Array) any {
	if of.Type() == mem.Uint64 {
		return uint64(id)
	}
	return id
}

// Find returns a host array of int32, with the index among the known ids of each wanted one.
func Find(c *engine.Call, known, wanted []int64) mem.Array {
	numbering, indexOf := prim.NewNumbering(c, len(known)/2), engine.Temporary[int32](c, len(known))
	for i := 0; i < len(known) && !c.Interrupted(i); i++ {
		number, isNew := numbering.Add(known[i])
		if indexOf[number] = int32(i); !isNew {
			indexOf[number] = Repeated
		}
	}
	found := c.NewHost(mem.Int32, len(wanted))
	indices := mem.Slice[int32](found)
	for i := 0; i < len(indices) && !c.Interrupted(i); i++ {
		if indices[i] = Missing; numbering.Find(wanted[i]) >= 0 {
			indices[i] = indexOf[numbering.Find(wanted[i])]
		}
	}
	return found
}

// Indices is Find for the entries of tracks. It fails the call unless each id names one hit.
func Indices(c *engine.Call, hitIDs, entries mem.Array) mem.Array {
	wanted := OnHost(c, "Hits", entries)
	found := Find(c, OnHost(c, "HitIDs", hitIDs), wanted)
	for entry, index := range mem.Slice[int32](found) {
		if index < 0 {
			c.Fail(Refusal(entry, Shown(wanted[entry], entries), index))
			break
		}
	}
	return found
}

// Refusal is the error for an entry of tracks for which Find gave no index.
func Refusal(entry int, id any, found int32) error {
	if found == Repeated {
		return fault.Value("{Hits}[%d] is the id %v, which several hits have in {HitIDs}", entry, id)
	}
	return fault.Value("the tracks are not of this event: {Hits}[%d] is %v, which is not among its {HitIDs}", entry, id)
}
