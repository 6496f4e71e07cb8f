package csr

import (
	"errors"
	"math/bits"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Renumbering gives each vertex a slot. The zero value leaves each at its index.
type Renumbering struct {
	slots, order mem.Array // int32: the slot of each vertex, and the vertex in each slot
}

// Present reports whether it moves anything.
func (r Renumbering) Present() bool { return r.slots.Present() }

// BySlot returns values that are given by index, where the call runs. They may be absent.
func (r Renumbering) BySlot(c *engine.Call, values mem.Array) mem.Array {
	if !r.Present() {
		return values
	}
	return c.Gather(c.Here(values), r.order)
}

// ByPosition undoes BySlot.
func (r Renumbering) ByPosition(c *engine.Call, values mem.Array) mem.Array {
	return Renumbering{slots: r.order, order: r.slots}.BySlot(c, values)
}

// HubsFirst returns the entering rows with the vertices renumbered, those with most arcs leaving
// first. Values that are read along those rows then mostly come from a few cache lines (Faldu,
// Diamond and Grot, 2019), and rows that lie side by side take about equally long.
//
// The rows are In's own if the graph has no such hubs, if it has a mask, if it is not on the side
// where the call runs, or if memory is short.
func (t *Traversal) HubsFirst(weighted bool) (Rows, Renumbering) {
	const verticesThatFitTheCache = 1 << 17
	s := t.store.indexed()
	in := s.In(t.Call)
	if !weighted {
		in = in.Unweighted()
	}
	if in.Vertices() <= verticesThatFitTheCache || in.Mask.Present() || (in.Offsets.GPU() != nil) != t.OnGPU() {
		return in, Renumbering{}
	}
	kept := &s.hubsFirst[engine.One(in.Weights.Present())]
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if !kept.built {
		made, err := engine.Within(t.Call, func(c *engine.Call) (made renumbered, _ error) {
			size := 16*in.Vertices() + (4+in.Weights.Stride())*in.Arcs()
			if c.Locate(in.Offsets); s.out.isSkewed(c) && hasRoomToSpare(c, size) {
				made = renumber(c, s.out, in)
			}
			return made, nil
		})
		if !errors.Is(err, gocore.ErrOutOfMemory) {
			t.Fail(err)
		}
		kept.rows, kept.renumbering, kept.built = made.Rows, made.Renumbering, err == nil
		s.own(append(made.arrays(), made.slots, made.order)...)
	}
	if !kept.renumbering.Present() {
		return in, Renumbering{}
	}
	return kept.rows, kept.renumbering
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

type renumbered struct {
	Rows
	Renumbering
}

// renumber orders the vertices by the bit length of their degrees, and copies the entering rows.
func renumber(c *engine.Call, out, in Rows) renumbered {
	n, keep := in.Vertices(), func(t mem.Type, length int) mem.Array { return c.Keep(c.New(t, length)) }
	r := renumbered{
		Rows{Offsets: keep(mem.Int64, n+1), Targets: keep(mem.Int32, in.Arcs()), Weights: keep(in.Weights.Type(), in.Arcs())},
		Renumbering{keep(mem.Int32, n), keep(mem.Int32, n)},
	}
	switch {
	case c.Err() != nil:
	case c.OnGPU():
		engine.Launch(c, cuda.HubsFirst, in.Threads(), cuda.HubsFirstArgs{
			Grid: c.Link(), Out: out.OnGPU(c), In: in.OnGPU(c),
			Sweep:      cuda.Sweep{List: cuda.PieceList{Pieces: engine.Scratch[cuda.Piece](c, in.listedHubs()), Size: engine.Scratch[uint32](c, 1)}},
			ClassSizes: engine.Ptr[uint32](c.Filled(mem.Uint32, cuda.DegreeClasses, 0)),
			Slots:      engine.Ptr[int32](r.slots), Order: engine.Ptr[int32](r.order),
			Offsets: engine.Ptr[int64](r.Offsets), Targets: engine.Ptr[int32](r.Targets), Weights: engine.Ptr[byte](r.Weights),
		})
	default:
		r.giveSlots(c, mem.Slice[int64](out.Offsets))
		r.copyRows(c, in)
	}
	return r
}

func (r Renumbering) giveSlots(c *engine.Call, offsets []int64) {
	const grain = 16 * VertexGrain
	slots, order := mem.Slice[int32](r.slots), mem.Slice[int32](r.order)
	classOf := func(vertex int) int { return bits.Len64(uint64(offsets[vertex+1] - offsets[vertex])) }
	next := make([][cuda.DegreeClasses]int32, len(slots)/grain+1) // for each range of vertices
	c.For(len(slots), grain, func(_, first, limit int) {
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
	c.For(len(slots), grain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			slot := &next[first/grain][classOf(vertex)]
			slots[vertex], order[*slot] = *slot, int32(vertex)
			*slot++
		}
	})
}

func (r renumbered) copyRows(c *engine.Call, in Rows) {
	from, to, slots := in.OnHost(c), r.OnHost(c), mem.Slice[int32](r.slots)
	c.For(len(slots), VertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			to.Offsets[slots[vertex]] = from.Offsets[vertex+1] - from.Offsets[vertex]
		}
	})
	to.Offsets[len(slots)] = prim.Accumulate(to.Offsets[:len(slots)])
	// Copying comes first and translating after, since short rows would keep its misses from overlapping.
	c.For(len(slots), VertexGrain, func(_, first, limit int) {
		weights, size := in.Weights.Bytes(), int64(in.Weights.Stride())
		for vertex := first; vertex < limit; vertex++ {
			begin, end, at := from.Offsets[vertex], from.Offsets[vertex+1], to.Offsets[slots[vertex]]
			copy(to.Targets[at:], from.Targets[begin:end])
			copy(r.Weights.Bytes()[size*at:], weights[size*begin:size*end])
		}
	})
	c.For(len(to.Targets), 1<<19, func(_, first, limit int) {
		mem.Gather(r.Targets.Sub(first, limit), r.slots, to.Targets[first:limit])
	})
}
