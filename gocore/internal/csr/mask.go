package csr

import (
	"math/bits"
	"slices"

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
	case m.Length != edges:
		c.Fail(fault.Value("mask has %d entries, but there are %d edges", m.Length, edges))
	case m.Packed && (m.Values.Type() != mem.Uint8 || m.FirstBit < 0 || m.FirstBit > 8*m.Values.Len()-m.Length):
		c.Fail(fault.Value("mask's %d bits from bit %d on are not within %d bytes of uint8", m.Length, m.FirstBit, m.Values.Len()))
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
	if followsOwnEdges {
		choice.check(c, s.facts.Edges)
	} else {
		choice.check(c, choice.Ends.Source.Len())
		choice.Ends = s.checkedEnds(c, choice.Ends)
	}
	if c.Err() != nil {
		return nil
	}
	view := &Store{out: s.out.with(mem.Array.Borrowed), ids: s.IDs(), facts: s.facts}
	// The GPU finds an arc by a binary search in its row, which must have no other like it.
	mask := s.maskOnCPU
	if c.OnGPU() && (s.facts.Ascending || s.facts.Directed && followsOwnEdges) {
		mask = s.maskOnGPU
	}
	kept, ranks := mask(c, choice)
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

func rankCount(words int) int { return words/cuda.WordsPerRank + 2 }

func (s *Store) maskOnGPU(c *engine.Call, choice Choice) (mask, ranks mem.Array) {
	words := prim.BitmapWords(s.out.Arcs())
	mask, ranks = c.Filled(mem.Uint64, words, 0), c.NewGPU(mem.Int64, rankCount(words))
	if !choice.Packed {
		choice.FirstBit = None
	}
	engine.Launch(c, cuda.MaskArcs, max(s.out.Arcs(), choice.Length), cuda.MaskArgs{
		Grid: c.Link(), Order: s.out.Unweighted().edgeOrder(c, !s.facts.Directed), Ends: choice.Ends.OnGPU(c),
		FollowsOwnEdges: !choice.Ends.Source.Present(),
		Choice:          engine.Ptr[uint8](c.ToGPU(c.Input("mask", choice.Values, choice.Values.Type()))), FirstBit: int64(choice.FirstBit),
		Mask: engine.Ptr[uint32](mask), Words: int64(words), Ranks: engine.Ptr[int64](ranks), RankCount: int64(ranks.Len()),
	})
	return mask, ranks
}

func (s *Store) maskOnCPU(c *engine.Call, choice Choice) (mask, ranks mem.Array) {
	r, kept := s.out.OnHost(c), prim.Bitmap(engine.Make[uint64](c, prim.BitmapWords(s.out.Arcs())))
	if choice.Ends.Source.Present() {
		s.keepGivenEdges(c, r, choice, kept)
	} else {
		s.keepOwnEdges(c, r, choice.onHost(c), kept)
	}
	counts := engine.Make[int64](c, rankCount(len(kept)))
	for i, word := range kept {
		counts[i/cuda.WordsPerRank] += int64(bits.OnesCount64(word))
	}
	prim.Accumulate(counts)
	return mem.Of(kept), mem.Of(counts)
}

func (s *Store) keepOwnEdges(c *engine.Call, r *Host, isChosen func(edge int64) bool, kept prim.Bitmap) {
	next := r.edgeRows(c, !s.facts.Directed)
	r.EachArc(c, func(_ int, vertex int32, arc int64) {
		if s.facts.Directed || vertex <= r.Targets[arc] {
			if isChosen(next[vertex]) {
				kept.Set(arc)
			}
			next[vertex]++
		}
	})
	if !s.facts.Directed {
		mirror(c, r, kept)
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
				c.Fail(fault.Value("the mask keeps some repeats of the edge between positions %d and %d but not others, and "+
					"the graph holds several; give a mask that follows the graph's own edges", vertex, target))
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
