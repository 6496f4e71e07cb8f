package csr

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Choice says for each of some edges whether to keep it.
type Choice struct {
	// Values holds a bool for each edge or, if Packed, a bit from FirstBit on.
	Values           mem.Array
	Packed           bool
	FirstBit, Length int
	// Ends are the edges that the values follow. If they are absent, those are the graph's own.
	Ends EdgeList
}

func (m Choice) check(c *engine.Call, edges int) {
	switch {
	case m.Length > edges && !m.Ends.Source.Present():
		c.Fail(fault.Value("mask has %d entries, but there are %d edges; if it follows a list whose repeats were merged, "+
			"{MaskedByEdges} takes that list too", m.Length, edges))
	case m.Length != edges:
		c.Fail(fault.Value("mask has %d entries, but there are %d edges", m.Length, edges))
	case m.Packed && (m.Values.Type() != mem.Uint8 || m.FirstBit < 0 || m.FirstBit > 8*m.Values.Len()-m.Length):
		c.Fail(fault.Value("the mask needs %d bits from bit %d on, which must lie within its %d bytes of uint8", m.Length, m.FirstBit, m.Values.Len()))
	case !m.Packed && m.Length > 0 && m.Values.Type() != mem.Bool:
		c.Fail(fault.Type("mask must hold booleans, not %s", m.Values.Type()))
	}
	c.Admit(m.Values, m.Ends.Source, m.Ends.Target)
}

// onHost returns a function that reads the choice.
func (m Choice) onHost(c *engine.Call) func(edge int64) bool {
	bytes := c.ToHost(m.Values).Bytes()
	if !m.Packed {
		return func(edge int64) bool { return bytes[edge] != 0 }
	}
	return func(edge int64) bool {
		bit := edge + int64(m.FirstBit)
		return bytes[bit>>3]>>(bit&7)&1 != 0
	}
}

// Masked returns a view that shares the graph's memory and has the chosen edges.
func (s *Store) Masked(c *engine.Call, choice Choice, followsOwnEdges bool) *Store {
	if s.paged != nil {
		return s.pagedView(c, func() *Store { return s.base.Masked(c, choice, followsOwnEdges) })
	}
	var order edgeOrder
	if followsOwnEdges {
		choice.check(c, s.facts.Edges)
		order = s.keptOrder(c)
	} else {
		choice.check(c, choice.Ends.Source.Len())
		order, choice.Ends = s.recognize(c, s.checkedEnds(c, choice.Ends))
	}
	if c.Err() != nil {
		return nil
	}
	var kept, ranks mem.Array
	// The GPU finds the arcs of a given edge by a binary search in their row.
	if c.OnGPU() && (s.out.Sorted || !choice.Ends.Source.Present()) {
		kept, ranks = s.maskOnGPU(c, order, choice)
	}
	if !kept.Present() && c.Err() == nil {
		kept, ranks = s.maskOnCPU(c, order, choice)
	}
	view := &Store{out: s.out.with(mem.Array.Borrowed), numbers: s.numbers.Borrowed(), ids: s.IDs(), facts: s.facts}
	view.out.Mask, view.out.ranks, view.out.loops = c.Result(kept), c.Result(ranks), mem.Array{}
	if view.survey(c, false); view.adopt(c) == nil {
		return nil
	}
	view.base = s
	s.users.Add(1)
	return view
}

// checkedEnds converts a caller's edges, without letting them decide where the results go.
func (s *Store) checkedEnds(c *engine.Call, ends EdgeList) EdgeList {
	ends = EdgeList{Source: c.Here(ends.Source), Target: c.Here(ends.Target)}.converted(c)
	ends.CountVertices(c, s.out.Vertices())
	return ends
}

// recognize looks whether a caller's list is, row for row, that of the graph or of the graph that it
// is a view of. Only then can a mask tell parallel edges apart. It returns that order and no ends if
// so, and otherwise the ends as they are.
func (s *Store) recognize(c *engine.Call, ends EdgeList) (edgeOrder, EdgeList) {
	order := s.unmaskedOrder()
	if s.facts.Ascending || c.Err() != nil {
		return s.edgeOrder(), ends
	} else if order.count != ends.Source.Len() {
		order = s.keptOrder(c)
	}
	if order.count == ends.Source.Len() && order.list(c).sameEnds(c, ends, order.symmetric) {
		return order, EdgeList{}
	}
	return s.edgeOrder(), ends
}

func rankCount(words int) int { return words/cuda.WordsPerRank + 2 }

// maskOnGPU returns absent arrays if the choice is ambiguous, so that the CPU can word the error.
func (s *Store) maskOnGPU(c *engine.Call, order edgeOrder, choice Choice) (mask, ranks mem.Array) {
	arcs, words := s.out.Arcs(), prim.BitmapWords(s.out.Arcs())
	mask, ranks = c.Filled(mem.Uint64, words, 0), c.NewGPU(mem.Int64, rankCount(words))
	if !choice.Packed {
		choice.FirstBit = None
	}
	args := cuda.MaskArgs{
		Grid: c.Link(), Within: engine.Ptr[uint64](c.ToGPU(s.out.Mask)), Ends: choice.Ends.OnGPU(c), HasRepeats: !s.facts.Ascending,
		Choice: engine.Ptr[uint8](c.ToGPU(c.Input("mask", choice.Values, choice.Values.Type()))), FirstBit: int64(choice.FirstBit),
		Mask: engine.Ptr[uint32](mask), Words: int64(words), Ranks: engine.Ptr[int64](ranks), RankCount: int64(ranks.Len()),
	}
	if choice.Ends.Source.Present() {
		args.Marks = engine.Ptr[uint32](c.Filled(mem.Uint32, arcs/8+1, 0))
	} else if order.symmetric && !order.numbers.Present() && !s.facts.paired {
		args.Reverses = order.reversesOnGPU(c)
	}
	order.rows = order.rows.Unweighted()
	args.Order = order.onGPU(c)
	if engine.Launch(c, cuda.MaskArcs, max(arcs, choice.Length), args); !c.Wait() {
		return mem.Array{}, mem.Array{}
	}
	return mask, ranks
}

func (s *Store) maskOnCPU(c *engine.Call, order edgeOrder, choice Choice) (mask, ranks mem.Array) {
	r, kept := order.rows.OnHost(c), prim.Bitmap(engine.Make[uint64](c, prim.BitmapWords(s.out.Arcs())))
	if choice.Ends.Source.Present() {
		s.keepGivenEdges(c, r, choice, kept)
	} else {
		order.keep(c, r, choice.onHost(c), kept)
	}
	for i, within := range mem.Slice[uint64](c.ToHost(s.out.Mask)) {
		kept[i] &= within
	}
	counts := engine.Make[int64](c, rankCount(len(kept)))
	for i, word := range kept {
		counts[i/cuda.WordsPerRank] += int64(bits.OnesCount64(word))
	}
	prim.Accumulate(counts)
	return mem.Of(kept), mem.Of(counts)
}

// keep sets the bits of both arcs of each chosen edge.
func (o edgeOrder) keep(c *engine.Call, r *Host, isChosen func(edge int64) bool, kept prim.Bitmap) {
	// With numbers, both arcs of an edge can look it up.
	o.symmetric = o.symmetric && !o.numbers.Present()
	o.eachEdge(c, r, func(_ int32, arc, edge int64) {
		if isChosen(edge) {
			kept.Set(arc)
		}
	})
	if o.symmetric {
		o.eachPair(c, r, func(arc, reverse int64) {
			if atomic.LoadUint64(&kept[arc>>6])>>(arc&63)&1 != 0 {
				kept.Set(reverse)
			}
		})
	}
}

func (s *Store) keepGivenEdges(c *engine.Call, r *Host, choice Choice, kept prim.Bitmap) {
	chosen := s.rowsOfGivenEdges(c, choice, true)
	r.EachArc(c, func(_ int, vertex int32, arc int64) {
		if _, found := slices.BinarySearch(chosen.Row(vertex), r.Targets[arc]); found {
			kept.Set(arc)
		}
	})
	if s.facts.Ascending {
		return
	}
	// Where the graph has kept the copies of an edge, the list cannot say which of them to drop.
	dropped, lastSource := s.rowsOfGivenEdges(c, choice, false), engine.Make[int32](c, r.Vertices())
	for vertex := int32(0); int(vertex) < r.Vertices() && c.Err() == nil; vertex++ {
		for arc := r.Offsets[vertex]; arc < r.Offsets[vertex+1]; arc++ {
			target := r.Targets[arc]
			if _, found := slices.BinarySearch(dropped.Row(vertex), target); !found || !kept.Has(arc) {
				continue
			}
			if lastSource[target] == vertex+1 {
				c.Fail(fault.Value("the mask keeps some repeats of the edge between the vertex indices %d and %d but not others, and "+
					"the graph holds several; give the mask in the order of the graph's own edges", vertex, target))
			}
			lastSource[target] = vertex + 1
		}
	}
}

// rowsOfGivenEdges sorts those of the caller's edges that are chosen, or those that are not.
func (s *Store) rowsOfGivenEdges(c *engine.Call, choice Choice, chosen bool) *Host {
	isChosen, sources, targets := choice.onHost(c), c.Int64s(choice.Ends.Source), c.Int64s(choice.Ends.Target)
	rows, err := engine.OnHost(c, func(host *engine.Call) (Rows, error) {
		var from, to []int32
		for i := 0; i < len(sources) && !host.Interrupted(i); i++ {
			if isChosen(int64(i)) == chosen {
				from, to = append(from, int32(sources[i])), append(to, int32(targets[i]))
			}
		}
		return Build(host, EdgeList{Source: mem.Of(from), Target: mem.Of(to)}, Layout{Vertices: s.out.Vertices(), Symmetric: !s.facts.Directed}), nil
	})
	c.Fail(err)
	return rows.OnHost(c)
}
