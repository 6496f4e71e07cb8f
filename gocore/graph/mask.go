package graph

import (
	"context"
	"math/bits"
	"slices"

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
	view.survey(c, false)
	if _, err := view.adopt(c); err != nil {
		return nil, err
	}
	view.base = g
	g.users.Add(1)
	return view, nil
}
