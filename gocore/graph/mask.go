package graph

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Mask says which edges to keep.
type Mask struct {
	values         mem.Array
	packed         bool
	offset, length int
}

// BoolMask is a mask with one bool for each edge.
func BoolMask(values array.Array) Mask { return Mask{values: mem.Array(values), length: values.Len()} }

// BitMask is a mask that is packed into uint8 as Arrow packs booleans, from any bit offset on.
func BitMask(bytes array.Array, offset, length int) Mask {
	return Mask{values: mem.Array(bytes), packed: true, offset: offset, length: length}
}

// reader checks the mask, and returns a function that reads it on the host.
func (m Mask) reader(c *engine.Call, edges int) func(edge int64) bool {
	switch {
	case m.length != edges:
		c.Fail(fault.Value("mask has %d entries, but there are %d edges", m.length, edges))
	case m.packed && (m.values.Type() != mem.Uint8 || m.offset < 0 || m.offset > 8*m.values.Len()-m.length):
		c.Fail(fault.Value("mask's %d bits from bit %d on are not within %d bytes of uint8", m.length, m.offset, m.values.Len()))
	case !m.packed && m.length > 0 && m.values.Type() != mem.Bool:
		c.Fail(fault.Type("mask must hold booleans, not %s", m.values.Type()))
	}
	c.Admit(m.values)
	bytes := c.ToHost(m.values).Bytes()
	if !m.packed {
		return func(edge int64) bool { return bytes[edge] != 0 }
	}
	return func(edge int64) bool {
		bit := edge + int64(m.offset)
		return bytes[bit>>3]>>(bit&7)&1 != 0
	}
}

// Masked returns a view that shares the graph's memory and has the edges that the mask keeps. The
// mask has an entry for each row of Edges. It is expanded once, on the CPU, to a bit for each arc.
func (g *Graph) Masked(ctx context.Context, dev *device.Device, mask Mask) (*Graph, error) {
	return g.view(ctx, dev, func(c *engine.Call, r *hostRows, kept bitmap) {
		keeps := mask.reader(c, g.NumEdges())
		next := r.edgeRows(c, !g.directed)
		r.eachArc(c, func(_ int, vertex int32, arc int64) {
			if g.directed || vertex <= r.targets[arc] {
				if keeps(next[vertex]) {
					kept.set(arc)
				}
				next[vertex]++
			}
		})
		if !g.directed {
			mirror(c, r, kept)
		}
	})
}

// MaskedByEdges is Masked for a mask that follows the caller's own list of edges, as positions. An
// edge of the graph stays if the mask keeps any copy of it.
func (g *Graph) MaskedByEdges(ctx context.Context, dev *device.Device, source, target array.Array, mask Mask) (*Graph, error) {
	return g.view(ctx, dev, func(c *engine.Call, r *hostRows, kept bitmap) {
		keeps := mask.reader(c, source.Len())
		c.Admit(mem.Array(source), mem.Array(target))
		chosen, err := engine.OnHost(c, func(host *engine.Call) (rows, error) {
			list := edgeList{source: c.ToHost(mem.Array(source)), target: c.ToHost(mem.Array(target))}.prepare(host)
			countVertices(host, list, g.NumVertices())
			sources, targets := wideOnHost(host, list.source), wideOnHost(host, list.target)
			var from, to []int32
			for i := 0; i < len(sources) && !host.Interrupted(i); i++ {
				if keeps(int64(i)) {
					from, to = append(from, int32(sources[i])), append(to, int32(targets[i]))
				}
			}
			return buildRows(host, edgeList{source: mem.Of(from), target: mem.Of(to)}, g.NumVertices(), !g.directed, false), nil
		})
		c.Fail(err)
		wanted := chosen.onHost(c)
		r.eachArc(c, func(_ int, vertex int32, arc int64) {
			if _, found := slices.BinarySearch(wanted.targets[wanted.offsets[vertex]:wanted.offsets[vertex+1]], r.targets[arc]); found {
				kept.set(arc)
			}
		})
	})
}

// view returns a view with the arcs that choose sets.
func (g *Graph) view(ctx context.Context, dev *device.Device, choose func(*engine.Call, *hostRows, bitmap)) (*Graph, error) {
	return g.derive(ctx, dev, func(c *engine.Call) (*Graph, error) {
		if g.paged == nil {
			return g.chosen(c, choose)
		}
		c.StayOnHost()
		view, err := g.base.chosen(c, choose)
		if err != nil {
			return nil, err
		}
		defer view.Close()
		return g.pageView(view), nil
	})
}

func (g *Graph) chosen(c *engine.Call, choose func(*engine.Call, *hostRows, bitmap)) (*Graph, error) {
	kept := bitmap(engine.Make[uint64](c, bitmapWords(g.out.arcs())))
	choose(c, g.out.onHost(c), kept)
	ranks := engine.Make[int64](c, len(kept)/cuda.WordsPerRank+2)
	for i, word := range kept {
		ranks[i/cuda.WordsPerRank] += int64(bits.OnesCount64(word))
	}
	accumulate(ranks)

	view := &Graph{out: g.out.each(mem.Array.Borrowed), directed: g.directed, ids: g.ids.Borrowed(), integral: g.integral}
	view.out.mask, view.out.ranks, view.out.loops = c.Result(mem.Of(kept)), c.Result(mem.Of(ranks)), mem.Array{}
	view.survey(c)
	if _, err := view.adopt(c); err != nil {
		return nil, err
	}
	view.base = g
	g.users.Add(1)
	return view, nil
}

// mirror copies the bits of arcs that point up to their reverses. Repeats of an edge are paired by
// weight, so that both directions of the view weigh the same.
func mirror(c *engine.Call, r *hostRows, kept bitmap) {
	orders := make([][]int64, c.Threads())
	// order lists every row's kept arcs by target and weight. It is only built for rows that are not.
	var order []int64
	var unsorted atomic.Bool
	r.eachArc(c, func(_ int, vertex int32, arc int64) {
		if arc > r.offsets[vertex] && r.targets[arc-1] >= r.targets[arc] {
			unsorted.Store(true)
		}
	})
	if unsorted.Load() || r.mask != nil {
		order = engine.Temporary[int64](c, len(r.targets))
		c.For(r.vertices(), vertexGrain, func(worker, first, limit int) {
			for vertex := first; vertex < limit; vertex++ {
				orders[worker] = r.byTarget(int32(vertex), orders[worker][:0])
				copy(order[r.offsets[vertex]:], orders[worker])
			}
		})
	}
	arcAt := func(place int64) int64 {
		if order == nil {
			return place
		}
		return order[place]
	}

	// Each thread takes a range of upper ends. As the lower ends rise, it meets the reverses in
	// just the order in which they begin their rows.
	next := engine.Temporary[int64](c, len(r.offsets))
	copy(next, r.offsets)
	c.For(r.vertices(), r.vertices()/c.Threads()+1, func(_, first, limit int) {
		for vertex := 0; vertex < limit && (vertex%vertexGrain != 0 || c.Context().Err() == nil); vertex++ {
			place := r.offsets[vertex]
			for stored := place; stored < r.offsets[vertex+1]; stored++ {
				if !r.keeps(stored) {
					continue
				}
				arc := arcAt(place)
				if upper := int(r.targets[arc]); upper > vertex && upper >= first && upper < limit {
					if atomic.LoadUint64(&kept[arc>>6])>>(arc&63)&1 != 0 {
						kept.set(arcAt(next[upper]))
					}
					next[upper]++
				}
				place++
			}
		}
	})
}

// byTarget lists a vertex's kept arcs by target, and repeats by weight.
func (r *hostRows) byTarget(vertex int32, arcs []int64) []int64 {
	for arc := r.offsets[vertex]; arc < r.offsets[vertex+1]; arc++ {
		if r.keeps(arc) {
			arcs = append(arcs, arc)
		}
	}
	slices.SortStableFunc(arcs, func(a, b int64) int {
		return cmp.Or(cmp.Compare(r.targets[a], r.targets[b]), cmp.Compare(r.weights.at(a), r.weights.at(b)))
	})
	return arcs
}
