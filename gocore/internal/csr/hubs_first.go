package csr

import (
	"errors"
	"math/bits"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// HubsFirst gives each vertex an int32 slot, those with most arcs leaving first. It returns the
// entering rows with slots in place of their targets. Values that are kept by slot and read along
// those rows then mostly come from a few cache lines (Faldu, Diamond and Grot, 2019).
//
// There are no slots, and the rows are In's, if the graph has no such hubs, if it is not on the
// side where the call runs, or if memory is short.
func (t *Traversal) HubsFirst() (in Rows, slots mem.Array) {
	const verticesThatFitTheCache = 1 << 17
	s := t.store.indexed()
	in = s.In(t.Call)
	if in.Vertices() <= verticesThatFitTheCache || (in.Offsets.GPU() != nil) != t.OnGPU() {
		return in, slots
	}
	kept := &s.hubsFirst
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if !kept.built {
		arrays, err := engine.Within(t.Call, func(c *engine.Call) (arrays [2]mem.Array, _ error) {
			if c.Locate(in.Offsets); s.out.isSkewed(c) && hasRoomToSpare(c, 4*(in.Vertices()+in.Arcs())) {
				arrays = [2]mem.Array{c.Keep(c.New(mem.Int32, in.Vertices())), c.Keep(c.New(mem.Int32, in.Arcs()))}
				giveSlots(c, s.out, in, arrays[0], arrays[1])
			}
			return arrays, nil
		})
		if !errors.Is(err, gocore.ErrOutOfMemory) {
			t.Fail(err)
		}
		kept.slots, kept.rows.Targets, kept.built = arrays[0], arrays[1], err == nil
		s.own(arrays[:]...)
	}
	if kept.slots.Present() {
		in.Targets, in.Sorted = kept.rows.Targets, false
	}
	return in, kept.slots
}

// hasRoomToSpare reports whether an index that is only there for speed would leave most memory free.
func hasRoomToSpare(c *engine.Call, bytes int) bool {
	if c.OnGPU() {
		return c.AvailableOnGPU() > 4*bytes
	}
	return mem.Afford(2*bytes) == nil
}

// isSkewed reports whether half of the arcs leave vertices that have four times the mean degree.
func (r Rows) isSkewed(c *engine.Call) bool {
	hubDegree := 4 * int64(r.Arcs()) / int64(r.Vertices())
	if c.OnGPU() {
		engine.Launch(c, cuda.CountHubArcs, r.Vertices(), cuda.HubArcsArgs{Grid: c.Link(), Rows: r.OnGPU(c), HubDegree: hubDegree})
		ofHubs, _ := engine.Await[cuda.HubArcs](c)
		return 2*ofHubs.Count > int64(r.Arcs())
	}
	var ofHubs atomic.Int64
	offsets := mem.Slice[int64](r.Offsets)
	c.For(r.Vertices(), 16*VertexGrain, func(_, first, limit int) {
		arcs := int64(0)
		for vertex := first; vertex < limit; vertex++ {
			degree := offsets[vertex+1] - offsets[vertex]
			arcs += degree * int64(engine.One(degree > hubDegree))
		}
		ofHubs.Add(arcs)
	})
	return 2*ofHubs.Load() > int64(r.Arcs())
}

// giveSlots orders the vertices by the bit length of their degrees, and translates the entering arcs.
func giveSlots(c *engine.Call, out, in Rows, slots, translated mem.Array) {
	if c.OnGPU() {
		engine.Launch(c, cuda.HubsFirst, in.Threads(), cuda.HubsFirstArgs{
			Grid: c.Link(), Out: out.OnGPU(c), In: in.OnGPU(c), ClassSizes: engine.Ptr[uint32](c.Filled(mem.Uint32, cuda.DegreeClasses, 0)),
			Slots: engine.Ptr[int32](slots), Translated: engine.Ptr[int32](translated),
		})
		return
	}
	const grain = 16 * VertexGrain
	offsets, slotOf := mem.Slice[int64](out.Offsets), mem.Slice[int32](slots)
	classOf := func(vertex int) int { return bits.Len64(uint64(offsets[vertex+1] - offsets[vertex])) }
	next := make([][cuda.DegreeClasses]int32, len(slotOf)/grain+1) // for each range of vertices
	c.For(len(slotOf), grain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			next[first/grain][classOf(vertex)]++
		}
	})
	taken := int32(0)
	for class := cuda.DegreeClasses - 1; class >= 0; class-- {
		for i := range next {
			next[i][class], taken = taken, taken+next[i][class]
		}
	}
	c.For(len(slotOf), grain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			slot := &next[first/grain][classOf(vertex)]
			slotOf[vertex] = *slot
			*slot++
		}
	})
	c.For(in.Arcs(), 1<<19, func(_, first, limit int) {
		mem.Gather(translated.Sub(first, limit), slots, mem.Slice[int32](in.Targets)[first:limit])
	})
}
